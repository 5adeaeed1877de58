"""`status --watch`: a live table, the odd lanes first."""

import fcntl
import os
import pty
import struct
import subprocess
import termios

import pytest
from harness import SWIMLANE, open_spans, recording, running, scripted, swimlane, wait_until
from script import MS, Script


def rows_of(frame):
    return [
        line.split()
        for line in frame.splitlines()
        if line.split()[:1] and line.split()[0].isdigit() and "lanes," not in line
    ]


def steady(busy_ms):
    """For two seconds, each lane begins a task every 10 ms, and runs it so long."""
    script = Script(lanes=len(busy_ms))
    for lane, ms in enumerate(busy_ms):
        for task in range(200):
            script.span(lane, "tile", task * 10 * MS, (task * 10 + ms) * MS, task)
    script.play(until=2000 * MS)


def test_frames_give_each_lanes_rate_and_busy_share_with_the_odd_one_first():
    steady([9, 9, 3, 9])
    with running(SWIMLANE, "status", "a.swl", "--watch", "10ms", stdout=subprocess.PIPE) as watcher:
        lines = [watcher.stdout.readline() for _ in range(2 * 9)]
        watcher.stdout.close()
        watcher.wait(60)
    assert lines[:9] == lines[9:] and lines[0].startswith("Working")
    rows = rows_of("".join(lines[:9]))
    assert [row[0] for row in rows] == ["2", "0", "1", "3"]
    assert [(int(row[-3]), int(row[-2].rstrip("%")), row[-1]) for row in rows] == [
        (pytest.approx(100, abs=2), pytest.approx(busy, abs=2), "0") for busy in (30, 90, 90, 90)
    ]


def test_frame_fits_the_terminal_and_replaces_the_last():
    steady([9] * 30)
    screen, terminal = pty.openpty()
    fcntl.ioctl(terminal, termios.TIOCSWINSZ, struct.pack("4H", 16, 100, 0, 0))
    shown = b""
    with running(
        SWIMLANE, "status", "a.swl", "--watch", "10ms", stdout=terminal, env={"TERM": "xterm"}
    ):
        os.close(terminal)
        while shown.count(b"\033[H\033[J") < 2:
            shown += os.read(screen, 4096)
    os.close(screen)
    frame = shown.split(b"\033[H\033[J")[1]
    assert 10 < frame.count(b"\n") < 16 and b" of 30 lanes" in frame


def test_check_ends_the_watch_at_a_hang():
    with recording("sim:lanes=3,tasks=9,hang_at=7"):
        wait_until(lambda: open_spans("a.swl"))
        said = swimlane(
            "status", "a.swl", "--watch", "50ms", "--stuck-after", "1ms", "--check", status=4
        ).stdout
    assert "stuck" in rows_of(said[said.index("Stuck: lane") :])[0]


def test_region_is_watched_with_its_loss():
    with scripted("format region 0 4096", "tasks 100000", "hang", "read"):
        said = swimlane(
            "status",
            "-d",
            "shm:region",
            "--watch",
            "20ms",
            "--stuck-after",
            "100ms",
            "--check",
            status=4,
        )
    (row,) = rows_of(said.stdout)
    assert "#100000" in row and 190_000 < int(row[-1].replace(",", "")) <= 200_001
