"""What the viewer keeps: in its address, for undo, and while the service is away or reloads."""

import signal

import pytest
from harness import random_rows, wait_for, write_map
from selenium.webdriver import Keys
from viewer_page import MARKUP, YARD, Page
from web import HTTP, port_of

TRIP = "map=yard&profile=walker&from=1,2&to=10,2"
WALL = "edit=rect:5,0,1,6;obstacle:solid"


def write_maps(folder):
    write_map(folder / "yard.map", YARD)
    write_map(folder / "field.map", ["." * 12] * 6)
    return folder


@pytest.fixture(scope="module")
def shared_service(serve_module, tmp_path_factory):
    return serve_module(*HTTP, write_maps(tmp_path_factory.mktemp("maps")))


@pytest.fixture
def page(browser, shared_service):
    yield Page(browser, f"http://127.0.0.1:{port_of(shared_service)}/")
    assert browser.get_log("browser") == []


@pytest.fixture
def page_of(browser):
    """page_of(service) is the page of a service that may go away, and so fail requests."""
    yield lambda service: Page(browser, f"http://127.0.0.1:{port_of(service)}/")
    browser.get("about:blank")
    assert [entry for entry in browser.get_log("browser") if entry["source"] != "network"] == []


def test_the_address_brings_back_the_view_and_the_route(page):
    page.open("map=yard&from=1,4&to=10,4")
    page.press("#explosives", "[value=footprint]", "[value=paint]")
    page.find("#break_cost").send_keys("25")
    page.choose("direct", "never")
    page.drag((3, 3), (3, 5))
    page.press("[value=area]")
    page.find("#teams").send_keys("1, 2")
    page.drag((8, 4), (8, 5))
    page.press("[value=avoid]")
    page.drag((6, 2), (6, 2))
    page.press("#zoom-in")

    def shown():
        tiles = [(x, y) for y in range(6) for x in range(12)]
        return page.result(), page.text("stage"), page.colours(tiles), page.descriptions(tiles)

    address, before = page.address("view="), shown()
    assert "breaks 1 obstacle" in page.text("explanation")
    page.open(address)
    assert shown() == before


def test_every_option_goes_into_the_address_and_comes_back(page):
    read = """return [...document.querySelector("#options").elements]
        .map((control) => [control.id, control.value, control.checked])"""
    change_all = """
        for (const box of document.querySelectorAll("#options input"))
            if (box.type == "number") box.value = 3;
            else box.click();"""
    page.open(TRIP)
    defaults = page.browser.execute_script(read)
    page.browser.execute_script(change_all)
    changed = page.browser.execute_script(read)
    page.open(page.address("overlay=regions"))
    assert page.browser.execute_script(read) == changed != defaults
    page.go_to(TRIP)
    assert page.browser.execute_script(read) == defaults


def test_an_address_of_the_first_release_still_works(page):
    page.open("map=yard&profile=robot&from=1,2&to=10,2&to=8,2")
    assert page.result() == ("ok", "700") and not page.find("#notice").is_displayed()


def test_a_faulty_address_is_named_and_gives_no_route(page):
    page.open("map=<img src=x>&from=1,2&to=10,2")
    assert page.result() == ("error", "–") and "no map “<img src=x>”" in page.text("explanation")
    assert page.find("#map").get_property("value") == ""
    faults = {
        "profile=tank": "no profile “tank”",
        "from=12,0": "“from=12,0” is not a point",
        "to=3": "“to=3” is not a point",
        "to=1.5,2": "“to=1.5,2” is not a point",
        "avoid=10,0,3,1": "is not a rectangle",
        "edit=rect:0,0,1,1;terrain:lava": "is not an edit",
        "range=far": "range can't be “far”",
        "view=1,2,0": "“view=1,2,0” is not an option",
        MARKUP: "“<img src=x onerror=alert(1)> ” is not an option",
    }
    for part, fault in faults.items():
        page.go_to(f"{TRIP}&{part}")
        assert page.result() == ("error", "–") and fault in page.text("notice")
    assert len(page.browser.find_elements("css selector", "img")) == 1  # the logo
    page.screenshot("faulty-address")
    page.press("#dismiss")
    assert page.result() == ("ok", "9,000") and not page.find("#notice").is_displayed()


def test_a_state_too_large_for_the_address_survives_a_reload_and_is_not_shared_in_part(page):
    page.open("map=yard")
    teams = ",".join(map(str, range(64)))
    areas = (f"&edit=put:{n};rect:6,2,1,1;extra_cost:1;teams:{teams}" for n in range(1, 501))
    page.go_to(TRIP + "".join(areas))
    address = page.address("incomplete")
    page.reload()
    assert page.result() == ("ok", "9,500") and "can't be shared" in page.text("notice")
    page.open(address)
    assert page.result() == ("error", "–") and "too large" in page.text("notice")


def test_undo_and_redo_step_through_every_kind_of_change(page):
    page.open(TRIP)
    assert not page.find("#undo").is_enabled()
    changes = [
        lambda: page.drag((10, 2), (8, 2)),
        lambda: page.choose("profile", "robot"),
        lambda: (page.press("[value=paint]"), page.drag((5, 0), (5, 5))),
        lambda: page.press("#reset"),
        lambda: page.choose("map", "field"),
    ]
    results = [page.result()]
    for change in changes:
        change()
        results.append(page.result())
        assert results[-1] != results[-2]
    for result in reversed(results[:-1]):
        page.type("z", holding=Keys.CONTROL)
        assert page.result() == result
    page.press("#redo", "#redo", "#redo")
    assert page.result() == results[3] and page.address(WALL)


def test_the_page_recovers_from_a_stop_with_the_map_that_its_menu_names(page_of, serve, tmp_path):
    service = serve(*HTTP, write_maps(tmp_path))
    page = page_of(service)
    same_port = ("--http", f"127.0.0.1:{port_of(service)}")
    page.open(TRIP)
    service.stop()
    page.drag((10, 2), (8, 2))
    assert page.text("status") == "error" and "does not answer" in page.text("explanation")
    service = serve(*same_port, tmp_path)
    wait_for(lambda: page.result() == ("ok", "7,000"))

    service.stop()
    page.choose("map", "field")
    assert page.text("status") == "error" and page.descriptions([(6, 0)]) == ["–"]
    serve(*same_port, tmp_path)
    page.wait_for_text("explanation", "Click a start.")
    assert page.describe((6, 0)) == "6, 0 · open"


def test_a_hung_service_is_not_live_and_its_old_route_goes(page_of, serve, tmp_path):
    service = serve(*HTTP, write_maps(tmp_path))
    page = page_of(service)
    page.open(TRIP)
    service.process.send_signal(signal.SIGSTOP)
    try:
        page.drag((10, 2), (8, 2))
        page.wait_for_text("cost", "–")
        page.wait_for_text("health", "no answer")
    finally:
        service.process.send_signal(signal.SIGCONT)
    wait_for(lambda: page.result() == ("ok", "7,000"))


def test_the_page_waits_for_maps_that_load(page_of, serve, tmp_path):
    endless = write_map(tmp_path / "huge.map", random_rows(1, 1500, 100) * 15)
    service = serve("--cpu-limit", 5, *HTTP, endless, wait=False)
    page = page_of(service)
    page.open(TRIP)
    assert "still loading" in page.text("explanation")
    page.wait_for_text("health", "loading")
    service.stop()
    serve("--http", f"127.0.0.1:{port_of(service)}", write_map(tmp_path / "yard.map", YARD))
    wait_for(lambda: page.result() == ("ok", "9,000"))


def test_a_reloaded_map_keeps_the_paint_and_says_so(page_of, serve, tmp_path):
    service = serve(*HTTP, write_maps(tmp_path))
    page = page_of(service)
    page.open(f"{TRIP}&{WALL}")
    write_map(tmp_path / "yard.map", ["=" * 12] * 6)
    service.process.send_signal(signal.SIGHUP)
    page.wait_for_text("notice", "new version")
    assert page.descriptions([(5, 0), (6, 0)]) == ["5, 0 · road · solid", "6, 0 · road"]
    assert page.text("status") == "no_path: unreachable"

    write_map(tmp_path / "yard.map", ["." * 12] * 4)
    service.process.send_signal(signal.SIGHUP)
    page.wait_for_text("notice", "is not an edit of this map")
    assert page.result() == ("error", "–")
