"""Works the viewer in headless Chromium. $WEND_SCREENSHOTS names a folder to keep pictures in."""

import os
import shutil

from harness import wait_for
from selenium import webdriver
from selenium.webdriver import ActionChains
from selenium.webdriver.chrome.service import Service as Driver
from selenium.webdriver.support.select import Select

FLAGS = """--headless --disable-gpu --disable-quic --no-first-run --disable-background-networking
    --disable-component-update --disable-sync --window-size=1360,940""".split()

# The gap in the wall is too narrow for a vehicle, and a rock blocks the way round.
YARD = [
    "......@.....",
    "......@.....",
    "............",
    "......@.....",
    "......r.....",
    "......r.....",
]
MARKUP = "<img src=x onerror=alert(1)> & #"


def start_chromium(folder):
    options = webdriver.ChromeOptions()
    options.binary_location = shutil.which("chromium")
    as_root = ["--no-sandbox"] if os.geteuid() == 0 else []
    for flag in (*FLAGS, *as_root, f"--user-data-dir={folder}"):
        options.add_argument(flag)
    options.set_capability("goog:loggingPrefs", {"browser": "SEVERE"})
    return webdriver.Chrome(service=Driver(shutil.which("chromedriver")), options=options)


class Page:
    def __init__(self, browser, url):
        self.browser, self.url = browser, url

    def open(self, address, bounds=(0, 0, 12, 6)):
        self.browser.get("about:blank")
        self.browser.get(f"{self.url}#{address}")
        self.bounds, self.board = bounds, self.find("#board")
        self.size = self.board.size
        wait_for(lambda: self.text("explanation") or self.text("status"), "the map")

    def go_to(self, address):
        """As when an address is pasted into an open tab."""
        script = """addEventListener("hashchange", () => arguments[1](), {once: true});
            location.hash = arguments[0]"""
        self.text("status")
        self.browser.execute_async_script(script, address)

    def reload(self):
        self.browser.refresh()
        self.board = self.find("#board")

    def address(self, holding):
        """The address after its #, once that holds some text."""
        wait_for(lambda: holding in self.browser.current_url, f"{holding} in the address")
        return self.browser.current_url.partition("#")[2]

    def type(self, keys, holding=None):
        """Wherever the focus is."""
        actions = ActionChains(self.browser, duration=0)
        if holding:
            actions.key_down(holding).send_keys(keys).key_up(holding).perform()
        else:
            actions.send_keys(keys).perform()

    def wait_for_text(self, name, words):
        """Even while the page awaits a reply."""
        wait_for(lambda: words in self.find(f"#{name}").get_property("textContent"), words)

    def find(self, selector):
        return self.browser.find_element("css selector", selector)

    def text(self, name):
        """Once the page has the reply to its last change."""
        script = """return document.body.ariaBusy != "true" &&
            [document.querySelector(arguments[0]).textContent]"""
        return wait_for(lambda: self.browser.execute_script(script, f"#{name}"), "the reply")[0]

    def result(self):
        return self.text("status"), self.text("cost")

    def key(self):
        self.text("status")
        script = """return [...document.querySelector("#key").children].map((row) => row.title)"""
        return self.browser.execute_script(script)

    def choose(self, menu, value):
        Select(self.find(f"#{menu}")).select_by_visible_text(value)

    def press(self, *selectors):
        for selector in selectors:
            self.find(selector).click()

    def offset(self, tile):
        """From the board's centre, while the whole map is shown."""
        size, (left, top, width, height) = self.size, self.bounds
        scale = min(0.96 * size["width"] / width, 0.96 * size["height"] / height, 96)
        x, y = tile[0] + 0.5 - left - width / 2, tile[1] + 0.5 - top - height / 2
        return round(x * scale), round(y * scale)

    def point(self, tile, actions=None):
        actions = actions or ActionChains(self.browser, duration=0)
        return actions.move_to_element_with_offset(self.board, *self.offset(tile))

    def click(self, *tiles):
        for tile in tiles:
            self.point(tile).click().perform()

    def drag(self, start, end):
        self.point(end, self.point(start).click_and_hold()).release().perform()

    def describe(self, tile):
        self.point(tile).perform()
        return self.text("pointer")

    def descriptions(self, tiles):
        """As describe() would give them, without a round trip for each."""
        self.text("status")
        script = """
            const board = document.querySelector("#board"), box = board.getBoundingClientRect();
            return arguments[0].map(([x, y]) => {
                board.dispatchEvent(new PointerEvent("pointermove", {isPrimary: true,
                    clientX: box.x + box.width / 2 + x, clientY: box.y + box.height / 2 + y}));
                return document.querySelector("#pointer").textContent;
            });"""
        return self.browser.execute_script(script, [self.offset(tile) for tile in tiles])

    def colours(self, tiles):
        """What the board shows at the middle of each tile, once it has drawn."""
        self.text("status")
        script = """
            const [offsets, done] = arguments, board = document.querySelector("#board");
            requestAnimationFrame(() => done(offsets.map(([x, y]) => board.getContext("2d")
                .getImageData(board.width / 2 + x, board.height / 2 + y, 1, 1).data.join())));"""
        return self.browser.execute_async_script(script, [self.offset(tile) for tile in tiles])

    def screenshot(self, name):
        if folder := os.environ.get("WEND_SCREENSHOTS"):
            self.colours([])
            self.browser.save_screenshot(f"{folder}/{name}.png")
