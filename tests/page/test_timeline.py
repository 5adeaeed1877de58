"""The timeline, by mouse and by keys."""

import re

from browser import Page
from harness import record, report, spans
from runs import everything, shown, straggler
from scenario import Rank, save
from selenium.webdriver.common.action_chains import ActionChains
from selenium.webdriver.common.actions.wheel_input import ScrollOrigin
from selenium.webdriver.common.keys import Keys

# The middles of the rows of runs.everything(), in pixels from the canvas's top.
LOAD, INNER, COPY, OTHER_COPY, DEPTH, USE, TILES, HOLES = 60, 78, 94, 108, 128, 156, 180, 196


def x_of(page, share):
    """Where that share of the whole run lies."""
    width = page.find("#canvas").rect["width"]
    gutter = round(width * 0.19)
    return gutter + (width - gutter) * (0.005 + share) / 1.01


def pick(page, share, y):
    page.do(page.pointer(x_of(page, share), y).click())
    return page.text("#inspector")


def window(page):
    view = page.view()
    return int(view["from"]), int(view["to"])


def colours(page):
    return set(
        page.driver.execute_script("""
        const canvas = document.getElementById("canvas");
        const { data } = canvas.getContext("2d").getImageData(0, 0, canvas.width, canvas.height);
        return [...new Set(new Uint32Array(data.buffer))].map((word) => word & 0xffffff)""")
    )


def test_each_kind_of_thing_is_where_it_happened(show):
    page = show(everything())
    assert re.match(
        r"load #1 work · lane 0: first length 40.0 us self 30.0 us", pick(page, 0.3, LOAD)
    )
    assert pick(page, 0.15, INNER).startswith("inner work")
    assert pick(page, 0.3, INNER).startswith("Click a span")
    assert {pick(page, 0.5, y).split(" work")[0] for y in (COPY, OTHER_COPY)} == {
        "copy #7",
        "copy #8",
    }
    assert "value -5" in pick(page, 0.3, DEPTH) and "value 9" in pick(page, 0.7, DEPTH)
    assert pick(page, 0.02, TILES).startswith("tile #10")
    assert pick(page, 0.5, HOLES).startswith("lost 10 markers (ring full)")
    assert "10 markers lost" in page.text("#facts")


def test_links_are_drawn_and_can_be_followed(show):
    page = show(everything())
    with_arrows = page.find("#canvas").screenshot_as_png
    page.click("#arrows")
    assert page.find("#canvas").screenshot_as_png != with_arrows
    assert pick(page, 0.8, USE).endswith("follows load #1")
    page.click("#inspector button")
    assert page.text("#inspector").endswith("leads to use #2")


def test_critical_path_is_drawn_on_request(show):
    page, violet = show(everything()), 0xA21F7A
    assert violet not in colours(page)
    page.press("p")
    assert violet in colours(page) and page.view()["path"] == "on"


def test_reset_is_drawn_and_named(show):
    record("sim:lanes=1,tasks=20,task_ns=100000,reset_at=10")
    page = show("a.swl")
    page.press(".")
    for _ in range(3):
        page.press("j")
        if page.text("#inspector").startswith("reset"):
            return
    raise AssertionError("no row has the reset")


def test_keys_and_mouse_zoom_and_pan(show):
    page = show(straggler())
    page.press("ww")
    start, stop = window(page)
    assert 0.44 < (stop - start) / 80e6 < 0.46
    page.press("d")
    assert abs(window(page)[0] - start - (stop - start) / 8) < 2
    page.press(Keys.LEFT)
    page.do(page.pointer(500, 300).click_and_hold().move_by_offset(-100, 0).release())
    pixels = x_of(page, 1.005) - x_of(page, -0.005)
    assert abs(window(page)[0] - start - 100 * (stop - start) / pixels) < 2
    page.do(
        ActionChains(page.driver).scroll_from_origin(
            ScrollOrigin.from_element(page.find("#canvas")), 0, -200
        )
    )
    assert window(page)[1] - window(page)[0] < 0.7 * (stop - start)
    page.press("0")
    assert page.view() == {}


def test_span_shows_its_task_arguments_state_and_bound(show):
    page = show(straggler())
    (row,) = (row for row in spans("run.json", command="merge") if row["task"] == "2107")
    page.search("comp #2107")
    text = page.text("#inspector")
    assert page.text("#matches") == "1 found"
    assert text.startswith("compute #2107 work · rank 2, lane 0: core length 1.60 ms")
    assert f"state closed task 2107 flops {2**60 + 1:,} skew -3" in text
    assert int(row["error_ns"]) <= bound_ns(text) <= 1.1 * int(row["error_ns"])


def bound_ns(text):
    value, unit = re.search(r"±([\d.]+) (ns|us)", text).groups()
    return float(value) * (1000 if unit == "us" else 1)


def test_search_steps_through_equal_times_and_wraps(show):
    page = show(straggler())
    page.press("/step #3")
    places = []
    for _ in range(5):
        page.press(Keys.ENTER)
        places.append(re.search(r"rank (\d)", page.text("#inspector"))[1])
    assert places == list("01230")


def test_search_is_cleared_for_keys_that_come_within_a_frame(show):
    page = show(straggler())
    page.search("#105")
    left = page.driver.execute_script(
        "for (const key of ['Escape', '/']) document.dispatchEvent(new KeyboardEvent('keydown', {key}));"
        "return document.activeElement.value"
    )
    assert left == ""


def measured(page, one, other):
    page.search(one)
    first = bound_ns(page.text("#inspector"))
    page.press("m/" + Keys.BACKSPACE * 9 + other + Keys.ENTER + Keys.ESCAPE)
    return page.text("#measurement"), first + bound_ns(
        page.text("#inspector").split("error bound")[1]
    )


def test_measurement_is_as_uncertain_as_its_clocks(show):
    page = show(straggler())
    assert measured(page, "#105", "#106")[0].endswith(
        "gap 999 us ±1 ns, start to start 2.00 ms ±1 ns; one clock."
    )
    text, both_ns = measured(page, "#105", "#1105")
    assert text.endswith(f"±{shown(round(both_ns))} (unresolved); across clocks.")
    assert "cannot tell" in measured(show(straggler(hosts=2)), "#105", "#1105")[0]


def test_mouse_measures_stretches_and_between_spans(show):
    page = show(everything())
    page.do(
        page.pointer(x_of(page, 0.2), 10)
        .click_and_hold()
        .move_by_offset(round(x_of(page, 0.7) - x_of(page, 0.2)), 0)
        .release()
    )
    assert 49.5 < float(re.match(r"([\d.]+) us on the axis", page.text("#measurement"))[1]) < 50.5
    pick(page, 0.3, LOAD)
    page.do(page.pointer(x_of(page, 0.8), USE).key_down(Keys.SHIFT).click().key_up(Keys.SHIFT))
    assert page.text("#measurement").startswith("From load #1 to use #2: gap 20.0 us ±1 ns")


def test_address_brings_back_the_view(show, driver):
    page = show(straggler())
    page.click("#group-r1")
    assert page.texts("#labels div") == ["0 core"] * 3
    page.click("#tab-lanes")
    page.search("compute #2110")
    page.press("f")
    page.view()
    before = page.texts("#labels > *, #inspector, #matches, [aria-selected=true]"), window(page)
    again = Page(driver, "page.html", driver.current_url.partition("#")[2])
    again.press("da")
    assert (
        again.texts("#labels > *, #inspector, #matches, [aria-selected=true]"),
        window(again),
    ) == before


def test_senseless_address_shows_the_whole_run(show, driver):
    show(everything())
    page = Page(
        driver,
        "page.html",
        "from=x&to=1e999&span=9999.1&anchor=0.77&range=1_&finding=5&tab=%3Cb&scroll=-4&but=..z",
    )
    assert pick(page, 0.3, LOAD).startswith("load #1")


def test_names_stay_text(show):
    names = [
        "<script>alert(1)<\\script>",
        "<img src=x onerror=alert(1)>",
        "<!-- \"&amp;' \u2028 名前 🙂",
        "__proto__",
    ]
    rank = Rank()
    lane = rank.lane("</script></title><b>")
    for place, name in enumerate(names):
        lane.span(name, 1000 * place + 1, 1000 * place + 900 - place, **{"<i>": 1})
    page = show(save("<b>&.json", rank))
    assert [row[0] for row in page.table("#names")] == names
    page.search("onerror")
    assert page.text("#inspector").startswith(f"{names[1]} work · lane 0: </script></title><b>")
    assert page.text("#title") == "<b>&.json" and page.texts("img, i") == []
    assert page.driver.execute_script("return performance.getEntriesByType('resource').length") == 0
    assert [row["name"] for row in report("summary", "<b>&.json")["names"]] == names


def test_dark_theme_repaints_the_timeline(show):
    page = show(everything())
    assert 0xFFFFFF in colours(page)
    page.click("#theme")
    assert 0xFFFFFF not in colours(page)
