"""Runs the builds of hosts.mk: for glibc 2.28, with and without libpci, and for aarch64."""

import csv
import json
import re
import subprocess
import sys
from collections import Counter
from pathlib import Path

import pytest

sys.path.append(str(Path(__file__).parents[1] / "system"))
from harness import BUILD, spans  # noqa: E402
from sysfs import add_card  # noqa: E402
from truth import assert_truth_holds  # noqa: E402

OLD, ARM = BUILD / "old", BUILD / "arm64"


@pytest.fixture(autouse=True)
def own_folder_and_sysfs(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("SWIMLANE_SYSFS", str(tmp_path / "sys"))


def run(*command, status=0):
    done = subprocess.run(list(map(str, command)), capture_output=True, text=True, timeout=200)
    assert done.returncode == status, done.stdout + done.stderr
    return done


def record_and_read(command, job):
    """Records a simulated device and a job that forks, and reads both as the ordinary build does."""

    def rows(path):
        exported = run(*command, "export", path, "-f", "csv", "-o", "-").stdout
        assert list(csv.DictReader(exported.splitlines())) == spans(path)
        return spans(path)

    run(*command, "record", "-d", "sim:lanes=2,tasks=50,truth=t.csv", "-o", "sim.swl")
    assert len(assert_truth_holds(rows("sim.swl"))) == 100
    run(*command, "record", "-d", "host", "-o", "job.swl", "--", *job, "keep-lane")
    assert Counter(row["name"] for row in rows("job.swl")) == {
        "parent": 1000,
        "child": 1000,
        "great-grandchild": 1000,
    }


@pytest.mark.parametrize("program", ["swimlane", "swimlane-no-libpci", "job"])
def test_old_glibc_is_all_that_is_needed(program):
    needed = re.findall(r"GLIBC_2\.(\d+)", run("readelf", "-V", OLD / program).stdout)
    assert max(map(int, needed)) <= 28


def test_old_glibc_build_records():
    record_and_read([OLD / "swimlane-no-libpci"], [OLD / "job"])


def test_old_glibc_build_finds_a_cards_driver():
    (add_card() / "driver").symlink_to("../../drivers/npu")
    assert (
        json.loads(run(OLD / "swimlane", "devices", "--json").stdout)["devices"][0]["driver"]
        == "npu"
    )


@pytest.mark.parametrize(
    "command", ["devices", "record -d pci:1af4:1110 -o a.swl", "probe -d pci:1af4:1110"]
)
def test_old_glibc_build_without_libpci_says_so(command):
    add_card()
    assert "libpci" not in run("readelf", "-d", OLD / "swimlane-no-libpci").stdout
    assert (
        "built without libpci" in run(OLD / "swimlane-no-libpci", *command.split(), status=1).stderr
    )
    assert not Path("a.swl").exists()


def test_aarch64_build_records_and_reads_as_the_native_one():
    record_and_read(["qemu-aarch64", ARM / "swimlane"], ["qemu-aarch64", ARM / "job"])
