"""What the runner may touch of a BAR, on a made-up sysfs tree."""

import os
import re
from pathlib import Path

import pytest
from harness import open_spans, record, recording, report, scripted, wait_until
from sysfs import CARD, add_card

LAYOUT = f"pci:{CARD},lanes=2,ring=4K"


@pytest.fixture(autouse=True)
def made_up_sysfs(monkeypatch, tmp_path):
    monkeypatch.setenv("SWIMLANE_SYSFS", str(tmp_path / "sys"))


@pytest.mark.parametrize("at", [0, 64, 9000])
@pytest.mark.parametrize("driver", ["npu", None])
def test_other_data_is_overwritten_only_on_demand(at, driver):
    card = add_card()
    if driver:
        os.symlink(f"../../drivers/{driver}", card / "driver")
    data = (bytes(at) + b"firmware").ljust(65536, b"\0")
    (card / "resource2").write_bytes(data)
    said = record(LAYOUT, "--force", "--", "touch", "ran", status=1).stderr
    assert f"other data at byte {at}" in said and (driver or "") in said
    assert (card / "resource2").read_bytes() == data and os.listdir() == ["sys"]
    record(f"{LAYOUT},offset=32K", "--", "true")
    assert (card / "resource2").read_bytes()[:32768] == data[:32768]
    record(f"{LAYOUT},{re.search('insist with (.*)', said)[1]}", "--", "true", to="b.swl")
    assert (card / "resource2").read_bytes()[:4] == b"SWLN"


def test_blank_bar_and_an_earlier_region_need_no_offset():
    add_card()
    record(LAYOUT, "--", "true")
    record(f"pci:{CARD},lanes=4,ring=4K", "--", "true", to="b.swl")


@pytest.mark.parametrize("keys", ["bar=0", "counter=0,counter_bar=0"])
def test_bar_that_starts_inside_a_page_is_refused(keys):
    card = add_card()
    rest = (card / "resource").read_text().split("\n", 1)[1]
    (card / "resource").write_text("0xfe000800 0xfe000fff 0x40200\n" + rest)
    assert "does not start on one" in record(f"pci:{CARD},{keys}", status=1).stderr
    record(f"pci:{CARD},bar=2", "--", "true")
    (card / "resource").write_text("0xfe000000 0xfe0007ff 0x40200\n" + rest)
    record(f"pci:{CARD},{keys}", "--", "true", to="b.swl")


def test_only_the_region_and_the_counter_are_mapped():
    bar, offset = add_card(bar_bytes=1 << 20) / "resource2", 65536 + 64
    with (
        scripted(f"format {bar} {offset} 4096", "tasks 3", "hang", "read"),
        recording(f"pci:{CARD},offset={offset},counter={(1 << 19) + 4},counter_bits=32") as runner,
    ):
        wait_until(lambda: open_spans("a.swl"))
        maps = re.findall(
            r"(\w+)-(\w+) (\S+) (\w+) .*resource2", Path(f"/proc/{runner.pid}/maps").read_text()
        )
    mapped = sorted(
        (int(at, 16), int(end, 16) - int(start, 16), mode) for start, end, mode, at in maps
    )
    assert mapped == [(65536, 12288, "rw-s"), (1 << 19, 4096, "r--s")]
    assert report("info", "a.swl")["markers"]["kept"] == 7
