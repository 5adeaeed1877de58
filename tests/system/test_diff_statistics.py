"""`diff` sees through warm-ups and mixed sizes, rank by rank. Each capture plants a rise, or none."""

import json
import random
import re
from pathlib import Path

import pytest
from handmade import argument, begin, capture, end, in_turn, span
from harness import report, swimlane

US, MS = 10**3, 10**6


def gate(old, new, status, *options):
    return report("diff", old, new, "--fail-above", 5, *options, status=status)["names"]


def text(*arguments, status=4):
    return swimlane("diff", *arguments, "--fail-above", 5, status=status).stdout


def saved(path, *options):
    Path(f"{path}.saved").write_text(swimlane("summary", path, "--json", *options).stdout)
    return f"{path}.saved"


def saved_without_spans(path):
    """As the first release saved it."""
    summary = report("summary", path)
    del summary["for_diff"]
    Path(f"{path}.bare").write_text(json.dumps(summary))
    return f"{path}.bare"


def shaken(lengths, seed, scale=1.0, noise=0.02):
    chance = random.Random(seed)
    return [int(length * scale * chance.gauss(1, noise)) for length in lengths]


def sizes(count):
    """From 10 us to 1 ms."""
    chance = random.Random(count)
    return [10 * US * 100 ** chance.random() for _ in range(count)]


def test_warm_up_hides_no_rise():
    old, new, same = (
        capture(f"{seed}.json", in_turn("kernel", [50 * MS, *shaken([length] * 7, seed)]))
        for seed, length in enumerate([100 * US, 290 * US, 100 * US])
    )
    for baseline in old, saved(old):
        assert gate(baseline, new, 4)[0]["change_percent"] == pytest.approx(190, abs=12)
        gate(baseline, same, 0)


def test_measured_rise_that_is_not_proven_cannot_pass():
    old = capture(
        "old.json", in_turn("task", [US * length for length in (50, 300, 100, 20, 500, 90, 150)])
    )
    new = capture(
        "new.json", in_turn("task", [US * length for length in (400, 30, 60, 600, 130, 200, 70)])
    )
    (row,) = gate(old, new, 3)
    assert (row["verdict"], row["doubtful"], row["change_percent"]) == (
        "noise",
        True,
        pytest.approx(30),
    )
    assert "Cannot tell for task (a rise within the noise" in text(old, new, status=3)
    gate(new, old, 0)


@pytest.mark.parametrize("count, scale", [(12, 2), (60, 1.1), (5000, 1.06)])
def test_tasks_of_mixed_sizes_are_paired_by_id_on_whichever_lane(count, scale):
    def run(path, seed, scale):
        tasks = list(enumerate(shaken(sizes(count), seed, scale)))
        random.Random(seed).shuffle(tasks)
        return capture(
            path,
            *(
                [
                    span("gemm", 2 * MS * at, 2 * MS * at + length, task)
                    for at, (task, length) in enumerate(tasks[lane::2])
                ]
                for lane in range(2)
            ),
        )

    (row,) = gate(run("old.json", 1, 1), run("new.json", 2, scale), 4)
    assert row["change_percent"] == pytest.approx(100 * (scale - 1), rel=0.1)
    assert row["pairs"] == count or 1000 < row["pairs"] < count
    gate("old.json", run("same.json", 3, 1), 0)


def test_spans_without_ids_are_paired_by_their_place_in_a_step():
    def run(path, seed, scale, extra):
        entries = []
        for step in range(6):
            at, lengths = (
                step * 50 * MS,
                shaken(sizes(10), seed + step, scale) + [MS] * extra * (not step),
            )
            entries += [
                begin("step", at),
                *(
                    span("op", at + 2 * MS * i, at + 2 * MS * i + length)
                    for i, length in enumerate(lengths)
                ),
                end("step", at + 40 * MS),
            ]
        return capture(path, entries)

    row = gate(run("old.json", 0, 1, 0), run("new.json", 10, 1.1, 3), 4)[0]
    assert (row["name"], row["pairs"], row["change_percent"]) == (
        "op",
        60,
        pytest.approx(10, abs=1.5),
    )


def test_ids_that_say_nothing_of_size_are_not_paired():
    lengths = sizes(80)
    old = capture("old.json", in_turn("task", shaken(lengths, 1, noise=0.005)))
    (row,) = gate(
        old, capture("new.json", in_turn("task", shaken(lengths[::-1], 2, noise=0.005))), 0
    )
    assert row["pairs"] == 0


@pytest.mark.parametrize("lengths", [[100 * US] * 30, sizes(30)], ids=["one size", "mixed"])
def test_one_slow_rank_of_eight_is_named(lengths):
    for side, (seed, scale) in {"old": (0, 1), "same": (10, 1), "new": (20, 1.5)}.items():
        for rank in range(8):
            capture(
                f"{side}/{rank}.json",
                in_turn("task", shaken(lengths, seed + rank, scale if rank == 5 else 1)),
                rank=rank,
                world_size=8,
            )
    (row,) = gate("old", "new", 4)
    assert (row["rank"], row["old"]["count"], row["change_percent"]) == (
        5,
        30,
        pytest.approx(50, abs=4),
    )
    assert "Slower: task on rank 5, by" in text("old", "new")
    assert gate("old", "same", 0)[0]["rank"] is None
    assert gate(saved("old"), "new", 4)[0]["rank"] == 5
    bare = saved_without_spans("old")
    assert gate(bare, "new", 4 if len(set(lengths)) == 1 else 3)[0]["rank"] == 5


def test_unproven_rise_on_one_rank_cannot_pass():
    lengths = [US * length for length in (50, 300, 100, 20, 500, 90, 150)]
    risen = [US * length for length in (400, 30, 60, 600, 107, 200, 70)]
    for rank in range(8):
        for side, own in ("old", lengths), ("new", risen if rank == 5 else lengths):
            capture(f"{side}/{rank}.json", in_turn("task", own), rank=rank, world_size=8)
    for baseline in "old", saved("old"):
        (row,) = gate(baseline, "new", 3)
        assert (row["rank"], row["change_percent"]) == (5, pytest.approx(7))


@pytest.mark.parametrize("count", [60, 3000])
def test_saved_summaries_are_paired_like_their_captures(count):
    old, same, new = (
        capture(f"{seed}.json", in_turn("task", shaken(sizes(count), seed, scale, 0.02)))
        for seed, scale in enumerate([1, 1, 1.08])
    )
    for other in new, saved(new):
        (row,) = gate(saved(old), other, 4)
        assert row["change_percent"] == pytest.approx(8, abs=1.5)
        assert row["pairs"] == count or 100 < row["pairs"] <= 256
    gate(saved(old), same, 0)
    damaged = Path(saved(old))
    damaged.write_text(damaged.read_text().replace('"halvings"', '"h"'))
    assert "save it again" in swimlane("diff", damaged, new, status=1).stderr


def test_slow_rank_is_named_before_the_wait_that_it_lengthens():
    for side, scale in ("old", 1), ("new", 1.5):
        work = [
            shaken([MS] * 20, rank + 10 * scale, scale if rank == 2 else 1) for rank in range(4)
        ]
        for rank in range(4):
            entries, at = [], 0
            for step, lengths in enumerate(zip(*work, strict=False)):
                entries += [
                    span("compute", at, at + lengths[rank], step),
                    span("exchange", at + lengths[rank], at := at + max(lengths) + 50 * US, step),
                ]
            capture(f"{side}/{rank}.json", entries, rank=rank, world_size=4)
    assert [(row["name"], row["rank"]) for row in gate("old", "new", 4)] == [
        ("compute", 2),
        ("exchange", None),
    ]
    gate("new", "old", 0)
    gate(saved("new"), saved("old"), 0)


@pytest.mark.parametrize(
    "long_ns, every, scale", [(MS, 4, 2), (MS, 4, 1.08), (MS, 12, 1.2), (10 * US, 2.5, 5)]
)
def test_many_short_spans_do_not_hide_the_long_ones(long_ns, every, scale):
    def run(path, seed, scale):
        return capture(
            path,
            in_turn(
                "op",
                shaken([long_ns * scale if at % every < 1 else 10 * US for at in range(100)], seed),
            ),
        )

    (row,) = gate(run("old.json", 1, 1), run("new.json", 2, scale), 4)
    assert (row["old"]["value_ns"], row["change_percent"]) == pytest.approx(
        (long_ns, 100 * (scale - 1)), rel=0.15
    )
    assert "Slower: op in its longer spans" in text("old.json", "new.json")
    gate(saved("old.json"), "new.json", 4)
    gate("old.json", run("same.json", 3, 1), 0)
    bare = saved_without_spans("old.json")
    assert "in its mean" in text(bare, "new.json", status=4 if scale == 5 else 3)
    gate(bare, "same.json", 0)


def test_more_spans_draw_a_remark():
    old, new = (capture(f"{count}.json", in_turn("op", [US] * count)) for count in (20, 60))
    assert "same; 3 times as many spans" in text(old, new, status=0)


def test_by_keeps_the_values_of_an_argument_apart():
    def run(path, scale):
        return capture(
            path,
            [
                entry
                for at in range(50)
                for big in [at % 5 == 0]
                for entry in (
                    begin("gemm", at * MS),
                    argument("gemm", "n", 512 if big else 64),
                    end("gemm", at * MS + int(400 * US * scale if big else 10 * US)),
                )
            ],
        )

    old, new = run("old.json", 1), run("new.json", 1.5)
    for baseline in old, saved(old, "--by", "n"):
        assert [(row["by"], row["verdict"]) for row in gate(baseline, new, 4, "--by", "n")] == [
            ("512", "slower"),
            ("64", "same"),
        ]
    assert "Slower: gemm n=512, by 50.0%" in text(old, new, "--by", "n")
    for option in ["--by", "n"], ["--rank", "0"]:
        assert option[0] in swimlane("diff", saved(old), new, *option, status=1).stderr


def test_long_names_stay_apart():
    names = ["kernel<" + "float, " * 56 + tail for tail in ("128>", "256>")]
    run = capture("a.json", *(in_turn(name, [US] * 9) for name in names))
    short, whole = (text(run, run, *option, status=0) for option in ([], ["--all"]))
    assert "128>" in short and "256>" in short and names[0] not in short
    assert all(name in whole for name in names)


def test_markdown_is_a_table_in_which_names_stay_text():
    old, new = (
        capture(
            f"{length}.json",
            in_turn("a|b `c` <img>\n@all", [length] * 9),
            in_turn("load", [US] * 9),
        )
        for length in (10 * US, 20 * US)
    )
    lines = text(old, new, "--markdown").splitlines()
    rows = [
        [cell.strip() for cell in re.split(r"(?<!\\)\|", line)[1:-1]]
        for line in lines
        if line[:1] == "|"
    ]
    assert lines[0].startswith("**Slower: `` a|b `c` <img>\\x0a@all ``, by 100.0%")
    assert [len(row) for row in rows] == [8] * 4
    assert [(row[0], row[3], row[7]) for row in rows[2:]] == [
        ("`` a\\|b `c` <img>\\x0a@all ``", "+100.0%", "**slower**"),
        ("`load`", "+0.0%", "same"),
    ]
