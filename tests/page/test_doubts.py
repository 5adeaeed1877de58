"""The page claims no more than the reports do."""

from browser import Page
from harness import report, swimlane
from scenario import Rank, save
from selenium.webdriver.common.keys import Keys


def test_nothing_is_measured_from_a_stamp_that_stands_in(show):
    rank = Rank()
    hung, other = rank.lane("hung"), rank.lane("other")
    hung.span("stuck", 1_000, 2_000)
    hung.events.pop()
    other.mark("instant", "last", 50_000)
    page = show(save("run.json", rank))
    page.search("stuck")
    assert "state partial" in page.text("#inspector")
    page.press("m/" + Keys.BACKSPACE * 9 + "last" + Keys.ENTER + Keys.ESCAPE)
    assert page.text("#measurement").startswith("From stuck to last: cannot tell")


def test_step_has_its_colour_under_any_name(show):
    rank = Rank()
    lane = rank.lane("core")
    lane.span("round", 1_000, 9_000)
    lane.span("step", 2_000, 3_000)
    page = show(save("run.json", rank), "--step", "round")
    swatches = page.driver.find_elements("css selector", "#names tbody .swatch")
    assert ["--other" in swatch.get_attribute("style") for swatch in swatches] == [True, False]


def run_with_loss(path, noisy_ns):
    rank = Rank()
    few, lossy = rank.lane("few"), rank.lane("lossy")
    few.span("once", 1_000, 1_000 + noisy_ns)
    for tile in range(200):
        lossy.span("tile", 1_000 + tile * 9_000, 6_000 + tile * 9_000)
    lossy.lost = (25_000, 70_000)
    return save(path, rank)


def test_diff_that_cannot_tell_is_not_called_fine(driver):
    sides = run_with_loss("old.json", 10_000), run_with_loss("new.json", 20_000)
    assert report("diff", *sides, status=3)["outcome"] == "cannot_tell"
    swimlane("diff", *sides, "--html", "diff.html", status=3)
    assert Page(driver, "diff.html").text("#lead").startswith("Unsure Cannot tell for tile")
