"""The viewer's routes, tools and overlays."""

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
from world_files import SAVED_QUERY, VERSION_1


@pytest.fixture(scope="module")
def maps(tmp_path_factory):
    folder = tmp_path_factory.mktemp("maps")
    shutil.copy(ROOT / "deploy/samples/valley.map", folder)
    for name in ("yard", "changing", MARKUP):
        write_map(folder / f"{name}.map", YARD)
    write_map(folder / "noise.map", random_rows(5, 16, 10, "...........==~@@@r"))
    write_map(folder / "shifted.map", ["origin -8 -4", "map", *["...."] * 4])
    return folder


@pytest.fixture(scope="module")
def service(serve_module, maps):
    return serve_module(*HTTP, maps)


@pytest.fixture
def page(browser, service):
    yield Page(browser, f"http://127.0.0.1:{port_of(service)}/")
    assert browser.get_log("browser") == []


def test_two_clicks_show_the_services_route(page, service):
    page.open("map=valley&profile=vehicle", (0, 0, 64, 20))
    page.click((20, 16), (52, 16))
    reply = service.connect().must(
        "find", map="valley", **trip((20, 16), (52, 16), profile="vehicle")
    )
    assert page.result() == ("ok", f"{reply['cost']:,}")
    assert page.text("stage") == reply["stage"] and page.text("time").endswith("s")
    assert page.browser.current_url.endswith("#map=valley&profile=vehicle&from=20,16&to=52,16")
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


def test_names_are_text(page):
    page.open("map=yard")
    page.choose("map", MARKUP)
    wait_for(lambda: page.browser.title.startswith(MARKUP))
    page.click((0, 0), (1, 0))
    assert page.result() == ("ok", "1,000")
    assert len(page.browser.find_elements("css selector", "img")) == 1  # the logo


def test_the_page_follows_a_reload(page, service, maps):
    page.open("map=changing&from=1,0&to=10,0")
    write_map(maps / "changing.map", ["." * 12] * 6)
    service.process.send_signal(signal.SIGHUP)
    service.wait_for_log("reloaded")
    page.press("#smooth")
    wait_for(lambda: page.result() == ("ok", "9,000"))
    assert page.describe((6, 5)) == "6, 5 · open"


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


def test_wend_view_begins_with_a_saved_world(browser, tmp_path):
    yard = write_map(tmp_path / "yard.map", [".....", ".@@@.", "....."])
    command = [WEND, "view", yard, "--world", VERSION_1]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as view:
        try:
            page = Page(browser, re.search(r"http://\S+", view.stdout.readline())[0])
            page.open("map=yard", (0, 0, 5, 3))
            page.click((0, 0), (4, 0))
            assert page.result() == ("ok", "8,000")
            page.find("#team").send_keys("0")
            assert page.result() == ("ok", "4,050")
            assert "road" in page.describe((1, 2))
            browser.get("about:blank")
        finally:
            view.send_signal(signal.SIGINT)
    assert browser.get_log("browser") == []


def test_wend_view_replays_a_saved_query(browser):
    with subprocess.Popen([WEND, "view", SAVED_QUERY], stdout=subprocess.PIPE, text=True) as view:
        try:
            page = Page(browser, re.search(r"http://\S+", view.stdout.readline())[0])
            page.open("", (0, 0, 5, 3))
            assert page.result() == ("ok", "80")
            assert page.find("#team").get_attribute("value") == "1"
            page.choose("profile", "walker")
            assert page.result() == ("ok", "8,000")
            browser.get("about:blank")
        finally:
            view.send_signal(signal.SIGINT)
    assert browser.get_log("browser") == []
