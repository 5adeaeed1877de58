"""`diff --html`."""

from pathlib import Path

from browser import Page
from harness import report, swimlane
from runs import shown, straggler


def test_page_has_the_diffs_figures_and_both_distributions(driver):
    sides = straggler("old.json", slow_ns=1_000_000), straggler("new.json"), "--fail-above", 5
    said = swimlane("diff", *sides, "--html", "diff.html", status=4).stdout
    names, page = report("diff", *sides, status=4)["names"], Page(driver, "diff.html")
    assert [row[:3] for row in page.table("#changes")] == [
        [name["name"], shown(name["old"]["value_ns"]), shown(name["new"]["value_ns"])]
        for name in names
    ]
    assert " ".join(said.split()).endswith(page.text("#lead .sentence"))
    page.click("#changes tbody tr")
    old, new = page.driver.execute_script(
        "return [...document.querySelectorAll('.detail path')].map((path) => path.getBBox().width)"
    )
    assert old < 3 and new > 16
    assert page.texts(".detail .ends")[0] == page.texts(".detail .ends")[1]


def test_saved_summary_has_figures_and_no_distribution(driver):
    Path("old.json").write_text(swimlane("summary", "--json", straggler()).stdout)
    swimlane("diff", "old.json", "run.json", "--html", "diff.html")
    assert {row[7] for row in Page(driver, "diff.html").table("#changes")} == {
        "a summary has no lengths"
    }


def test_page_replaces_a_file_only_by_force_and_never_an_input():
    Path("diff.html").write_text("precious")
    assert (
        "--force"
        in swimlane("diff", straggler(), "run.json", "--html", "diff.html", status=1).stderr
    )
    assert (
        "is an input"
        in swimlane(
            "diff", "run.json", "run.json", "--html", "run.json", "--force", status=1
        ).stderr
    )
    assert Path("diff.html").read_text() == "precious"
    swimlane("diff", "run.json", "run.json", "--html", "diff.html", "--force")
    assert Path("diff.html").read_text().startswith("<!DOCTYPE html>")
