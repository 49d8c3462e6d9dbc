"""The viewer's routes, tools and overlays."""

import contextlib
import re
import shutil
import signal
import subprocess

import pytest
from harness import ROOT, WEND, random_rows, trip, wait_for, write_map
from selenium.webdriver import ActionChains, Keys
from selenium.webdriver.common.actions.wheel_input import ScrollOrigin
from viewer_page import MARKUP, YARD, Page
from web import HTTP, port_of, read_metrics
from world_files import BODY, SAVED_QUERY, VERSION_1, sealed

SAVED_YARD = [".....", ".@@@.", "....."]  # the map of the saved world


@pytest.fixture(scope="module")
def maps(tmp_path_factory):
    folder = tmp_path_factory.mktemp("maps")
    shutil.copy(ROOT / "deploy/samples/valley.map", folder)
    for name in ("yard", MARKUP):
        write_map(folder / f"{name}.map", YARD)
    write_map(folder / "noise.map", random_rows(5, 16, 10, "...........==~@@@r"))
    write_map(folder / "long.map", ["." * 199 + "rrrrr" + "." * 197])
    write_map(folder / "shifted.map", ["origin -8 -4", "map", *["...."] * 4])
    return folder


@pytest.fixture(scope="module")
def service(serve_module, maps):
    return serve_module(*HTTP, maps)


@pytest.fixture
def page(browser, service):
    yield Page(browser, f"http://127.0.0.1:{port_of(service)}/")
    assert browser.get_log("browser") == []


@pytest.fixture
def view(browser):
    """view(arguments...) starts `wend view`, and gives its page."""
    with contextlib.ExitStack() as stack:

        def start(*arguments):
            process = subprocess.Popen(
                [WEND, "view", *arguments], stdout=subprocess.PIPE, text=True
            )
            stack.enter_context(process)
            stack.callback(process.send_signal, signal.SIGINT)
            return Page(browser, re.search(r"http://\S+", process.stdout.readline())[0])

        yield start
        browser.get("about:blank")
    assert browser.get_log("browser") == []


def test_two_clicks_show_the_services_route(page, service):
    page.open("map=valley&profile=vehicle", (0, 0, 64, 20))
    page.click((20, 16), (52, 16))
    reply = service.connect().must(
        "find", map="valley", **trip((20, 16), (52, 16), profile="vehicle")
    )
    assert page.result() == ("ok", f"{reply['cost']:,}")
    assert page.text("stage") == reply["stage"] and page.text("time").endswith("s")
    assert page.address("to=") == "map=valley&profile=vehicle&from=20,16&to=52,16"
    page.screenshot("route")


def test_the_route_is_drawn_and_follows_a_dragged_goal(page):
    page.open("map=yard&from=1,2&to=10,2")
    on_route, off_route = page.colours([(8, 2), (8, 0)])
    assert on_route != off_route
    page.drag((10, 2), (4, 2))
    assert page.result() == ("ok", "3,000")
    assert page.colours([(8, 2)]) == [off_route]


def test_options_change_the_answer(page):
    page.open("map=yard&profile=vehicle&from=1,4&to=10,4")
    assert page.result() == ("no_path: unreachable", "–")
    page.press("#nearest")
    assert page.result() == ("partial: nearest", "1,200")
    page.press("#explosives")
    assert page.result() == ("ok", "3,600") and "breaks 2 obstacles" in page.text("explanation")
    page.screenshot("explosives")
    page.press("#nearest", "#next_to", "#smooth")
    assert page.result() == ("ok", "2,800")
    page.find("#max_steps").send_keys("2")
    assert page.text("status") == "no_path: too_far"
    page.press("#seek")
    assert page.result() == ("partial: seek", "800")
    page.press("#flee")
    assert page.text("status") == "error" and "range" in page.text("explanation")


def test_the_cheapest_of_several_goals_wins_and_rectangles_count(page):
    page.open("map=yard&from=1,2&to=10,2")
    page.point((8, 2)).key_down(Keys.SHIFT).click().key_up(Keys.SHIFT).perform()
    assert page.result() == ("ok", "7,000")
    page.press("[value=stop_at]")
    page.drag((4, 5), (3, 0))
    assert page.result() == ("partial: stopped", "2,000")
    page.press("#reset", "[value=avoid]")
    page.drag((6, 1), (6, 3))
    assert page.text("status") == "no_path: unreachable"


def test_paint_changes_the_route_and_nothing_in_the_service(page, service):
    page.open("map=yard&from=1,2&to=10,2")
    page.press("[value=paint]")
    page.drag((5, 0), (5, 5))
    assert page.text("status") == "no_path: unreachable"
    assert page.describe((5, 3)) == "5, 3 · open · solid"
    assert read_metrics(port_of(service))["wend_worlds"] == 0
    page.choose("paint", "road")
    page.drag((4, 2), (7, 2))
    page.choose("profile", "robot")
    assert page.result() == ("ok", str(4 * 46 + 5 * 100))
    page.screenshot("paint")
    page.press("#reset")
    assert page.result() == ("ok", "900")


def test_areas_exist_for_their_teams_and_add_cost(page):
    page.open("map=yard&from=1,2&to=10,2")
    page.press("[value=area]", "[value=regions]")
    page.find("#teams").send_keys("1, 2")
    page.drag((6, 2), (6, 2))
    assert page.text("status") == "no_path: unreachable"
    assert page.describe((6, 2)) == "6, 2 · open · solid"
    page.find("#team").send_keys("0")
    assert page.result() == ("ok", "9,000")
    assert page.describe((8, 2)) == "8, 2 · open · region 1"

    page.choose("filling", "extra cost alone")
    page.find("#teams").clear()
    page.find("#extra_cost").send_keys("70")
    page.drag((8, 0), (9, 5))
    page.drag((9, 1), (11, 3))
    assert page.result() == ("ok", "9,280")
    assert page.describe((9, 2)) == "9, 2 · open · +140 · region 1"
    page.press("[value=none]")
    page.screenshot("areas")
    page.choose("filling", "remove area")
    page.drag((8, 0), (8, 0))
    assert page.result() == ("ok", "9,140")
    page.press("#reset")
    assert page.result() == ("ok", "9,000")


def test_a_break_cost_and_a_strict_unstick_reach_the_service(page):
    page.open("map=yard&from=5,4&to=7,4")
    page.press("#explosives")
    page.find("#break_cost").send_keys("25")
    assert page.result() == ("ok", "2,025") and "+25" in page.text("legend")
    page.press("#explosives", "[value=area]")
    page.drag((4, 3), (5, 5))
    assert page.text("status") == "no_path: blocked_start"
    page.press("#strict_unstick")
    assert page.text("status") == "ok" and "was moved" in page.text("explanation")


@pytest.mark.parametrize("profile, explosives", [("robot", False), ("vehicle", True)])
def test_the_overlays_agree_with_the_service(page, service, profile, explosives):
    page.open(f"map=noise&profile={profile}", (0, 0, 16, 10))
    page.press(*["#explosives"] * explosives)
    tiles = [(x, y) for y in range(10) for x in range(16)]
    unit = {"map": "noise", "profile": profile, "explosives": explosives}
    client = service.connect()
    lines = client.call_batch([{"op": "line", **trip(tile, tile, **unit)} for tile in tiles])
    plain = page.colours(tiles)
    page.press("[value=footprint]")
    stands = [before == after for before, after in zip(plain, page.colours(tiles))]
    assert stands == [line["clear"] for line in lines]
    page.screenshot(f"footprint-{profile}")

    page.press("[value=regions]")
    positions = [tile for tile, free in zip(tiles, stands) if free]
    regions = [text.partition("region ")[2] for text in page.descriptions(positions)]
    assert len(set(regions)) > 1
    costs = client.must("costs", sources=positions, targets=positions, **unit)["costs"]
    joined = [[cost is not None for cost in row] for row in costs]
    assert joined == [[a == b for a in regions] for b in regions]
    page.screenshot(f"regions-{profile}")


def test_pan_zoom_and_fit(page):
    page.open("map=valley", (0, 0, 64, 20))
    page.drag((10, 10), (20, 12))
    assert page.describe((30, 12)).startswith("20, 10 ")
    assert page.text("explanation") == "Click a start."
    origin = ScrollOrigin.from_element(page.board, *page.offset((30, 12)))
    ActionChains(page.browser).scroll_from_origin(origin, 0, -347).perform()  # doubles the scale
    wait_for(lambda: page.describe((34, 12)) and page.describe((50, 12)).startswith("30, 10 "))
    page.board.send_keys("0")
    assert page.describe((30, 12)).startswith("30, 12 ")


def test_the_overlays_count_avoid(page):
    page.open("map=yard&overlay=regions")
    page.press("[value=avoid]")
    page.drag((6, 2), (6, 2))
    assert page.descriptions([(5, 2), (6, 2), (7, 2)]) == [
        "5, 2 · open · region 1",
        "6, 2 · open · avoided",
        "7, 2 · open · region 2",
    ]
    page.open("map=yard&profile=vehicle&overlay=footprint&avoid=3,3,1,1")
    free, overlapping, off_the_edge = page.colours([(1, 2), (2, 2), (2, 5)])
    assert overlapping == off_the_edge != free


def test_the_explanation_names_the_cause_and_suggests_only_what_is_off(page):
    buried = "edit=rect:0,0,12,6;obstacle:solid"
    cases = {
        "from=6,0&to=1,1": "The unit can't stand at the start. "
        "Try the Footprint overlay or Unstick.",
        "from=6,0&to=1,1&overlay=footprint": "The unit can't stand at the start. Try Unstick.",
        f"from=6,0&to=1,1&unstick=on&overlay=footprint&{buried}": "The start is blocked, "
        "and the unit has no way out of 16 steps or fewer.",
        "from=1,1&to=6,0": "The unit can't stand at the goal. Try Next to or Nearest.",
        "from=1,1&to=6,0&range=0": "The unit can't stand in range of the goal. "
        "Try a larger range or Nearest.",
        "from=1,1&to=8,0&range=3&sight=on&edit=rect:6,0,1,6;terrain:wall": "No route ends "
        "anywhere in range that has the goal in sight. Without In sight, there is a route.",
        "from=1,1&to=8,0&avoid=6,2,1,1&nearest=on": "The goal can't be reached, and this is as "
        "close as the unit gets. Without Avoid, there is a route.",
        "profile=vehicle&from=1,1&to=8,0&break_cost=5": "No route ends at the goal. "
        "With Explosives, there is a route. Break cost counts only with Explosives.",
        "from=1,1&to=8,0&max_steps=0": "The route has more steps than allowed. Try more steps.",
        "from=1,1&to=2,1&flee=on&range=20&nearest=on&direct=never": "No route ends anywhere that "
        "far from the threats. Try the Regions overlay or a smaller range. "
        "Flee ignores Direct line and Nearest.",
    }
    page.open("map=yard")
    for address, explanation in cases.items():
        page.go_to(f"map=yard&{address}")
        assert page.text("explanation") == explanation
    assert not page.find("#nearest").is_enabled()
    page.press("#flee")
    assert page.find("#nearest").is_enabled() and "Flee" not in page.text("explanation")


def test_keys_work_without_a_click_and_leave_a_control_its_own(page):
    def middle():
        return page.descriptions([(32, 10)])[0].partition(" ·")[0]

    page.open("map=valley", (0, 0, 64, 20))
    page.type(Keys.RIGHT)
    assert middle() == "37, 10"
    page.press("[value=footprint]")
    page.type("0" + Keys.LEFT)
    assert middle() == "27, 10" and page.find("[value=footprint]").is_selected()
    page.find("#range").send_keys("0")
    assert middle() == "27, 10" and page.find("#range").get_property("value") == "0"
    page.find("#flee").send_keys(Keys.TAB, Keys.RIGHT)
    assert middle() == "27, 10" and page.find("[value=regions]").is_selected()


def test_broken_obstacles_show_over_the_route_and_the_key_has_their_colour(page):
    page.open("map=long&from=0,0&to=400,0&explosives=on", (0, 0, 401, 1))
    assert page.colours([(200, 0)]) == ["249,115,22,255"]
    assert page.key() == ["start", "goal", "route", "broken obstacle"]
    swatch = page.find("#key li:last-child i")
    assert swatch.value_of_css_property("color") == "rgba(249, 115, 22, 1)"


def test_nothing_is_clipped_at_any_width(page):
    script = """
        const isClipped = (element) => {
            const box = element.getBoundingClientRect();
            const bar = element.closest("#tools, footer").getBoundingClientRect();
            return box.width && (element.scrollWidth > element.clientWidth + 1
                || element.scrollHeight > element.clientHeight + 1 || box.top < bar.top
                || box.bottom > bar.bottom || box.right > document.documentElement.clientWidth);
        };
        const parts = "#hint, #tools button, #tools select, footer div, #explanation, #key";
        return [...document.querySelectorAll(parts)].filter(isClipped).map((e) => e.outerHTML);"""
    page.open("map=yard&from=1,1&to=2,1&flee=on&range=20&nearest=on&sight=on&break_cost=1")
    page.press("[value=area]")
    try:
        for width in (360, 701, 1001, 1101, 1200):
            screen = {"width": width, "height": 700, "deviceScaleFactor": 1, "mobile": False}
            page.browser.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", screen)
            assert page.browser.execute_script(script) == [], width
            page.screenshot(f"width-{width}")
    finally:
        page.browser.execute_cdp_cmd("Emulation.clearDeviceMetricsOverride", {})


def test_names_are_text(page):
    page.open("map=yard")
    page.choose("map", MARKUP)
    wait_for(lambda: page.browser.title.startswith(MARKUP))
    page.click((0, 0), (1, 0))
    assert page.result() == ("ok", "1,000")
    assert len(page.browser.find_elements("css selector", "img")) == 1  # the logo


def test_the_live_panel_shows_other_clients_load(page, service):
    page.open("map=yard")
    client = service.connect()

    def shows_load():
        client.call_batch([{"op": "find", "map": "yard", **trip((0, 0), (11, 5))}] * 100)
        return page.text("rate output") not in ("–", "0") and page.text("search output") != "–"

    wait_for(shows_load)
    assert page.text("health") == "live"


def test_coordinates_follow_a_negative_origin(page):
    page.open("map=shifted", (-8, -4, 4, 4))
    page.click((-8, -4), (-5, -4))
    assert page.result() == ("ok", "3,000")
    page.press("[value=paint]")
    page.drag((-7, -4), (-7, -1))
    assert page.text("status") == "no_path: unreachable"
    assert page.describe((-7, -1)) == "-7, -1 · open · solid"


def test_wend_view_begins_with_a_saved_world(view, tmp_path):
    page = view(write_map(tmp_path / "yard.map", SAVED_YARD), "--world", VERSION_1)
    page.open("map=yard", (0, 0, 5, 3))
    page.click((0, 0), (4, 0))
    assert page.result() == ("ok", "8,000")
    page.find("#team").send_keys("0")
    assert page.result() == ("ok", "4,050")
    assert "road" in page.describe((1, 2))
    assert "edit" not in page.address("team=0")
    page.press("#reset")
    page.address("edit=")
    page.reload()
    assert page.result() == ("ok", "4,000")


def test_links_and_fences_are_drawn_and_keyed_and_shape_the_regions(view, tmp_path):
    edits = [
        {"put": 1, "fence": [2, 0, 1, 3], "side": "west"},
        {"put": 2, "link": [[0, 2], [4, 2]], "cost": 7, "teams": [1]},
    ]
    world = tmp_path / "fenced.wendworld"
    world.write_bytes(sealed({**BODY, "edits": edits}))
    page = view(write_map(tmp_path / "yard.map", SAVED_YARD), "--world", world)
    page.open("map=yard&from=0,0&to=4,0&overlay=regions", (0, 0, 5, 3))
    assert page.result() == ("ok", "4,007") and "takes 1 link" in page.text("explanation")
    assert {"fence", "link", "route by a link"} <= set(page.key())
    assert page.descriptions([(4, 0)]) == ["4, 0 · open · region 1"]
    assert page.colours([(1.5, 0.25)]) == ["122,31,18,255"]
    page.screenshot("passages")
    page.find("#team").send_keys("0")
    assert page.text("status") == "no_path: unreachable" and "link" not in page.key()
    assert page.descriptions([(4, 0)]) == ["4, 0 · open · region 2"]


def test_wend_view_replays_a_saved_query(view):
    page = view(SAVED_QUERY)
    page.open("", (0, 0, 5, 3))
    assert page.result() == ("ok", "80")
    assert page.find("#team").get_attribute("value") == "1"
    page.choose("profile", "walker")
    page.address("walker")
    page.reload()
    assert page.result() == ("ok", "8,000")
