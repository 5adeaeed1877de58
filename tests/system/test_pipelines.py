"""A producer that is ahead of its consumer, with the same task ids in every round."""

from script import MS, Script
from test_spans import arrows, run_tasks


def test_links_stay_in_turn_when_the_source_runs_ahead():
    script = Script(lanes=3)
    run_tasks(script, 0, "first", 1, 0, 1, 2)
    run_tasks(script, 1, "second", 2, 10, 11, 12)
    for ms in 0, 1, 2:
        script.link(ms * MS, (0, 1), (1, 2), 2)
    script.play()
    assert arrows() == [(0, 10), (1, 11), (2, 12)]
