"""Regions behind a GDB server: QEMU's own, and one that has other servers' habits."""

import socket
import subprocess
from pathlib import Path

import pytest
from black_box import assert_newest, firmware, whole_tasks
from boards import boot_command, image, rig
from gdb_server import serving
from harness import (
    named,
    open_spans,
    record,
    recording,
    report,
    running,
    spans,
    swimlane,
    wait_until,
)

STUB = ["-gdb", "unix:stub,server=on,wait=off"]


@pytest.mark.parametrize("board, address", [("cortex_m", 0x21000000), ("riscv32", 0x40000000)])
def test_qemu_is_drained_and_left_running(board, address):
    with rig(board, *STUB) as device:
        with recording(
            f"gdb:stub,address={address:#x}", "--block", stderr=subprocess.PIPE
        ) as runner:
            device.wait_for_runner()
            device.run_rounds(3, tasks=300)
            runner.terminate()
            assert "halted" in runner.communicate(timeout=60)[1]
        device.run_rounds(1)
        device.finish()
    info = report("info", "a.swl")
    assert (
        info["complete"]
        and info["markers"]["kept"] + info["markers"]["lost"] == device.cores * 3 * 602
    )
    tasks = [int(row["task"]) % 2**32 for row in named(spans("a.swl", "--lane", 0), "task")]
    assert tasks == sorted(set(tasks)) and len(tasks) >= 100


def test_region_is_found_by_its_symbol():
    elf = image("cortex_m", "crash")
    subprocess.run(
        ["arm-none-eabi-objcopy", "--redefine-sym", "swl_region=trace", elf, "renamed.elf"],
        check=True,
    )
    with running(*boot_command("cortex_m", "crash", *STUB), stdout=subprocess.PIPE) as qemu:
        assert "hard fault" in qemu.stdout.readline()
        for keys in f"elf={elf}", "elf=renamed.elf", "elf=renamed.elf,symbol=trace":
            assert "in filter #1000000" in swimlane("status", "-d", f"gdb:stub,{keys}").stdout


@pytest.mark.parametrize(
    "habit, halts", [("answers", False), ("non_stop", False), ("zeros", True), ("queues", True)]
)
def test_running_target_is_halted_only_where_it_must_be(habit, halts):
    firmware("overwrite", "close")
    with serving("ram", habit) as server:
        said = record(server.device).stderr
    assert_newest(whole_tasks(spans("a.swl")), 9_999)
    assert (
        server.running
        and ("halted" in said) == (server.halts > 0)
        and (server.halts > 0 or not halts)
    )
    assert habit != "non_stop" or not server.halts


@pytest.mark.parametrize("fate", ["gone away", "stopped answering"])
def test_lost_server_ends_in_a_complete_capture(fate):
    firmware(tasks=20)
    with serving("ram") as server, recording(server.device, stderr=subprocess.PIPE) as runner:
        wait_until(lambda: open_spans("a.swl"))
        server.mute = True
        if fate == "gone away":
            server.client.shutdown(socket.SHUT_RDWR)
        assert fate in runner.communicate(timeout=60)[1]
    info = report("info", "a.swl")
    assert (
        info["complete"]
        and info["devices"][0]["vanished"]
        and whole_tasks(spans("a.swl")) == list(range(20))
    )


def test_each_refusal_has_its_message():
    elf = image("cortex_m", "crash")
    firmware(tasks=1)
    with serving("ram") as server:
        assert "cannot read that memory" in record(server.device + "0", status=1).stderr
    assert server.running
    for device, words in [
        ("gdb:none,address=8", "cannot connect"),
        ("gdb:none", "address="),
        ("gdb:none,elf=ram", "no ELF file"),
        (f"gdb:none,elf={elf},symbol=x", "no variable 'x'"),
        (f"gdb:none,elf={elf},symbol=lane", "has only"),
    ]:
        assert words in record(device, status=None).stderr and not Path("a.swl").exists()
