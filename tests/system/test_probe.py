"""`probe`, on a sound port, on ports broken on purpose, and on each board."""

import pytest
from boards import BOARDS, DEVICE, boot_command
from harness import PROGRAMS, report, running, scripted, swimlane


def probe(device, status):
    return {check["check"]: check for check in report("probe", "-d", device, status=status)["checks"]}


def test_sound_port_passes_every_check():
    with running(PROGRAMS / "faulty_device", "region", "none"):
        checks = probe("shm:region", 0)
    assert {check["result"] for check in checks.values()} == {"ok"}
    assert checks["rate"]["value"] == pytest.approx(50e6, rel=0.01) and checks["marker"]["value"] > 0


@pytest.mark.parametrize("fault, check, words", [
    ("fast", "rate", "correct `hz`"), ("unsteady", "rate", "not steady"), ("narrower", "width", "wraps at 22 bits"),
    ("wider", "width", "24 are declared"), ("down", "order", "counts down"),
    ("jitter", "order", "stepped back"), ("stopped", "step", "stands still"),
    ("coarse", "step", "1024 ticks at once"), ("offset", "offset", "SWL_COUNTER_PER_LANE"),
    ("torn", "data", "torn"), ("no-write-back", "data", "swl_port_write_back"),
    ("no-write-back-or-eviction", "data", "swl_port_write_back"),
    ("no-invalidate", "ping", "swl_port_invalidate")])
def test_broken_port_fails_naming_the_cause(fault, check, words):
    with running(PROGRAMS / "faulty_device", "region", fault):
        checks = probe("shm:region", 1)
    assert [name for name in checks if checks[name]["result"] == "fault"] == [check]
    assert words in checks[check]["text"]


@pytest.mark.parametrize("fault", ["fast", "narrower", "wider", "coarse", "offset"])
def test_counter_that_is_declared_as_advised_passes(fault):
    """The advice on each other fault is to remove it, which gives the sound port."""
    with running(PROGRAMS / "faulty_device", "region", fault, "declared"):
        assert "fault" not in {check["result"] for check in probe("shm:region", 0).values()}


def test_offset_that_is_checked_finds_the_device():
    idle = "shm:region,lanes=1,ring=4K"
    with scripted("format region 65536 4096", "read"):
        assert "Check offset=" in swimlane("probe", "-d", idle, "--duration", "0.1", status=1).stdout
        swimlane("probe", "-d", "shm:region,offset=65536", "--duration", "0.5")


def test_device_without_a_self_test_is_judged_as_far_as_it_can_be():
    with scripted("format region 0 4096", "read"):
        assert "no self-test ran" in swimlane("probe", "-d", "shm:region", "--duration", "0.5").stdout


@pytest.mark.parametrize("keys", ["ppm=500", "bits=24", "lane_offset=50000", "sync=direct"])
def test_simulator_passes(keys):
    assert {check["result"] for check in probe(f"sim:{keys}", 0).values()} == {"ok"}


def test_rate_more_than_1000_ppm_off_fails():
    assert "ppm from the declared" in swimlane("probe", "-d", "sim:ppm=20000", status=1).stdout


@pytest.mark.parametrize("board", BOARDS)
def test_each_boards_port_passes(board):
    with running(*boot_command(board, "selftest")):
        checks = {check["check"]: check for check in report("probe", "-d", DEVICE, "--duration", "3s", status=None)["checks"]}
    # QEMU's SysTick stands still at each wrap until the emulator's main loop gets a turn.
    judged = set(checks) - ({"rate", "offset"} if board == "cortex_m" else set())
    assert {name: checks[name]["result"] for name in judged} == dict.fromkeys(judged, "ok"), checks
