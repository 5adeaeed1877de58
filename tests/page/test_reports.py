"""What the page says, against the reports and the runs' truth."""

import json
import os
import re
import shlex
import subprocess
import sys
from pathlib import Path

import planted
import pytest
from browser import Page
from handmade import capture, in_turn, span
from harness import BUILD, SWIMLANE, record, report, swimlane
from runs import shown, straggler
from scenario import Rank, save
from selenium.webdriver.common.keys import Keys


def name_rows(summary):
    return [
        [
            row["name"],
            f"{row['count']:,}",
            *(shown(row[key]) for key in ("self_ns", "total_ns", "median_ns", "p99_ns")),
            "",
        ]
        for row in summary["names"]
    ]


def test_cause_leads_to_its_evidence(show):
    page = show(straggler())
    (cause,) = report("summary", "run.json")["causes"]
    assert page.texts("#lead .sentence") == [cause["sentence"].replace("`", "")]
    assert page.text("#lead .price") == f"{shown(cause['cost_ns'])} slow rank"
    page.click("#lead button")
    assert page.text("#labels button.culprit").startswith("rank 2")
    assert 4e6 < int(page.view()["to"]) - int(page.view()["from"]) < 30e6


def test_each_kind_of_cause_has_evidence(show):
    codes = set()
    for seed in range(len(planted.CODES)):
        save("run.json", *planted.generate(seed).ranks)
        page, summary = show("run.json"), report("summary", "run.json")
        sentences = [cause["sentence"] for cause in summary["causes"]] or [summary["finding"]]
        assert page.texts("#lead .sentence") == [each.replace("`", "") for each in sentences]
        assert page.texts("#lead button") == ["Show me"] * len(summary["causes"])
        if summary["causes"]:
            page.click("#lead button")
            assert page.view()["finding"] == "0" and page.texts("#labels div")
        codes |= {cause["code"] for cause in summary["causes"]}
    assert len(codes) >= 6


def test_names_have_the_summarys_figures_and_sort(show):
    page = show(straggler(), "--from", "3ms")
    rows = name_rows(report("summary", "run.json", "--from", "3ms"))
    assert page.table("#names") == rows
    page.click("#names th:first-child button")
    assert page.table("#names") == sorted(rows)
    page.click("#names th:first-child button")
    assert page.table("#names") == sorted(rows, reverse=True)


def test_histogram_counts_each_span_at_its_length(show):
    page = show(straggler())
    page.click("#names tbody tr")
    assert page.texts(".large .ends span")[::2] == ["1.00 ms", "1.60 ms"]
    chart, bins = page.find(".large svg"), []
    width, places = chart.rect["width"], int(chart.get_dom_attribute("viewBox").split()[2])
    for place in range(places):
        page.pointer((place + 0.5) * width / places, 30, ".large svg").perform()
        count, low, high = re.match(r"(\d+) spans? from (.*) to (.*)", page.text("#tip")).groups()
        bins += [(int(count), low, high)] * (count != "0")
    quick, slow = (
        [own for own in bins if own[2].endswith("ms") and (float(own[2][:-3]) > 1.3) == side]
        for side in (False, True)
    )
    assert [sum(own[0] for own in side) for side in (quick, slow)] == [120, 40]
    assert 1.57 <= float(slow[0][1][:-3]) <= 1.6


def test_straggler_stands_out_among_the_steps(show):
    page = show(straggler(hosts=4))
    page.click("#tab-steps")
    steps = report("summary", "run.json")["steps"]
    assert (
        page.text("#steps .pairs")
        == f"steps 40 median {shown(steps['median_ns'])} p99 {shown(steps['p99_ns'])}"
    )
    greens = page.driver.execute_script("""
        const map = document.getElementById("step-map").getContext("2d");
        return [0, 1, 2, 3].map((rank) => map.getImageData(66, 22 * rank + 10, 1, 1).data[1])""")
    assert [green < 100 for green in greens] == [False, False, True, False]
    page.do(page.pointer(66, 54, "#step-map").click())
    assert page.text("#tip") == "rank 2, step 0 length 2.00 ms not waiting 1.60 ms"
    assert page.text("#measurement").startswith("2.00 ms on the axis")


def test_lanes_time_is_divided_by_work_and_by_why_it_idled(show):
    rank = Rank()
    host, stream = rank.lane("main", "host_thread"), rank.lane("stream")
    for task in range(50):
        host.span("launch", 100_000 * task + 1000, 100_000 * task + 80_000, launch=task)
        stream.span("kernel", 100_000 * task + 80_000, 100_000 * task + 100_000, task)
    page = show(save("run.json", rank))
    summary = report("summary", "run.json")
    page.search("kernel #3")
    assert page.text("#inspector").endswith("follows launch")
    page.click("#tab-lanes")
    assert [row[2] for row in page.table("#lanes")] == [
        f"{100 * lane['busy_ns'] / lane['elapsed_ns']:.1f}%" for lane in summary["lanes"]
    ]
    page.click("#lanes tbody tr")
    idle_ns = min(summary["kinds"][0]["idle_for_host_ns"], summary["lanes"][0]["idle_ns"])
    assert idle_ns > 3e6 and f"kernel 1.00 ms idle for the host {shown(idle_ns)}" in page.text(
        "#lanes .detail"
    )


@pytest.mark.parametrize("selection", [(), ("--lane", "0,1"), ("--unit", "cycles")])
def test_hang_leads_to_the_span_that_never_ended(show, selection):
    record("sim:lanes=4,tasks=20,task_ns=100000,hang_at=7", "--duration", "2s")
    verdict, page = report("status", "a.swl")["verdict"], show("a.swl", *selection)
    assert verdict["state"] == "stuck"
    assert page.texts("#lead .sentence")[0] == verdict["sentence"].replace("`", "")
    page.click("#lead button")
    assert re.match(r"task #7 .* length at least .* state open", page.text("#inspector"))


def test_empty_capture_says_so(show):
    swimlane("record", "-o", "a.swl", "--", "true")
    page = show("a.swl")
    for tab in "steps", "lanes", "notes":
        page.click(f"#tab-{tab}")
    page.press("wsad.jfg")
    assert page.text("#timeline").startswith("Nothing to draw")


def through_a_pipe(path, *options):
    piped = subprocess.run(
        [SWIMLANE, "merge", "/dev/stdin", "-f", "html", "-o", "-", *options],
        check=True,
        input=Path(path).read_bytes(),
        capture_output=True,
    )
    Path("page.html").write_bytes(piped.stdout)
    return "page.html"


def test_capture_may_come_through_a_pipe(driver):
    page = Page(driver, through_a_pipe(straggler()))
    assert page.table("#names") == name_rows(report("summary", "run.json"))


def test_selection_of_a_piped_hang_keeps_its_verdict(driver):
    record("sim:lanes=4,tasks=20,task_ns=100000,hang_at=7", "--duration", "2s")
    assert Page(driver, through_a_pipe("a.swl", "--lane", "1")).text("#lead").startswith("Hang")


@pytest.mark.parametrize("name", ["gemm", "a`b (c`"])
def test_name_in_a_sentence_is_set_off_without_backticks(show, name):
    ranks = [Rank(number) for number in range(4)]
    for rank in ranks:
        lane = rank.lane("core")
        for task in range(20):
            lane.span(
                name,
                1_000 + task * 90_000,
                task * 90_000 + (80_000 if rank.number == 2 else 30_000),
            )
    page = show(save("run.json", *ranks))
    assert page.texts("#lead code") == [name] and f"slower, {name} in 79.0 us" in page.text("#lead")


def test_details_show_all_their_text(show):
    rank = Rank()
    rank.lane("core").span(
        "long " * 60, 1_000, 9_000, 1, **{f"argument_{at}": 10**15 for at in range(8)}
    )
    page = show(save("run.json", rank))
    page.search("long")
    pane = page.find("#inspector")
    assert pane.get_property("scrollHeight") == pane.get_property("clientHeight") > 68


def test_each_slow_step_leads_to_itself(show):
    """A neighbour with more work takes its cell of the map."""
    rank, now = Rank(), 1_000
    lane = rank.lane("core")
    for step in range(1200):
        end = lane.span("step", now, now + (50_000 if step == 601 else 10_000), step)
        lane.span("wait/sync", now + (1_000 if step == 601 else 9_000), end)
        now = end
    page = show(save("run.json", rank))
    page.click("#tab-steps")
    page.click("#steps tbody tr")
    assert page.text("#measurement").startswith("50.0 us on the axis, from 6,010,")


def test_lengths_may_be_cycles(show):
    page = show(capture("a.json", in_turn("task", [1234, 1234, 70_001]), hz=0), "--unit", "cycles")
    assert page.table("#names")[0][:5] == ["task", "3", "72,469", "72,469", "1,234"]
    page.search("#2")
    assert "length 70,001 cycles start 2,668 cycles" in page.text("#inspector")
    swimlane("diff", "a.json", "a.json", "--unit", "cycles", "--html", "diff.html")
    assert Page(page.driver, "diff.html").table("#changes")[0][1] == "1,234 cycles"


def test_preempted_span_has_its_time_on_the_core(show):
    path = Path(capture("a.json", [span("job", 1_000, 11_000)], [span("tick", 3_000, 7_000)]))
    form = json.loads(path.read_text())
    form["captures"][0]["chunks"][3:3] = [
        {
            "type": "meta",
            "record": {
                "kind": "lane",
                "device": 0,
                "lane": lane,
                "role": role,
                "tied": True,
                "core": 0,
            },
        }
        for lane, role in enumerate(["worker", "interrupt"])
    ]
    path.write_text(json.dumps(form))
    page = show(path)
    page.search("job")
    assert "length 10.0 us" in page.text("#inspector")
    assert page.text("#inspector").endswith("on the core 6.00 us")
    page.press("/" + Keys.BACKSPACE * 3 + "preempted" + Keys.ENTER + Keys.ESCAPE)
    assert re.match(r"preempted by .* length 4.00 us", page.text("#inspector"))


@pytest.mark.skipif("PYTORCH_TRACES" not in os.environ, reason="PYTORCH_TRACES names no folder")
def test_real_gpu_traces(show):
    traces = sorted(Path(os.environ["PYTORCH_TRACES"]).glob("sampled_rank-*"))
    page, rows = show(*traces), name_rows(report("summary", *traces))
    assert [row[1:] for row in page.table("#names")] == [row[1:] for row in rows[:150]]
    page.search("ncclKernel")
    assert "error bound not known" in page.text("#inspector")


def test_large_run_is_merged_but_for_evidence_and_gives_a_command_for_the_rest(show, driver):
    Path("my ranks").mkdir()
    subprocess.run([BUILD / "bench/lock_step", "my ranks", "64", "8000", "37"], check=True)
    page = show("my ranks")
    assert Path("page.html").stat().st_size <= 15 << 20
    assert page.table("#names") == name_rows(report("summary", "my ranks"))
    assert "merged" in page.text("#merging-note")
    page.press(".")
    assert "merged spans" in page.text("#inspector")
    page.press("j")
    assert re.search(
        r"(compute|exchange) at least 5\d% of that (compute|exchange) at least 4\d%",
        page.text("#inspector"),
    )
    page.search("step #7998")
    assert page.text("#matches") == "2 found among the unmerged"
    page.click("#lead button")
    assert page.text("#labels button.culprit").startswith("rank 37")
    swimlane(*shlex.split(page.text("#window-command"))[1:])
    part = Page(driver, "window.html")
    part.search("step #7998")
    assert not part.find("#merging").is_displayed() and int(part.text("#matches").split()[0]) > 2


def test_outliers_survive_merging(show):
    """A quarter of the slow rank's spans are outliers, and they are narrower than the grain."""
    Path("ranks").mkdir()
    subprocess.run([BUILD / "bench/lock_step", "ranks", "64", "8000", "37"], check=True)
    page = show("ranks")
    page.click("#names tbody tr")
    assert 1000 < int(page.text("#matches").split()[0].replace(",", "")) < 3000
    page.click("#names .detail button")
    assert re.match(r"compute outlier .* rank 37, .* length 1.55 ms", page.text("#inspector"))


def test_notebook_shows_a_capture_as_the_page(driver):
    script = f"import swimlane; print(swimlane.read({straggler()!r}, name='comp*')._repr_html_())"
    cell = subprocess.run(
        [sys.executable, "-B", "-c", script],
        check=True,
        capture_output=True,
        env={**os.environ, "PYTHONPATH": str(BUILD / "python")},
    ).stdout
    Path("book.html").write_bytes(b'<meta charset="utf-8"><body data-ready="0">' + cell)
    page = Page(driver, "book.html")
    driver.switch_to.frame(0)
    page.wait()
    page.click("#names tbody tr")
    page.view()
    page.complain()
    assert page.table("#names") == name_rows(report("summary", "run.json", "--name", "comp*"))
