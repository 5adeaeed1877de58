"""PCI devices, on a made-up sysfs tree and for real inside a Linux guest. Never this machine's."""

import base64
import json
import os
import re
import shutil
import struct
import subprocess
from pathlib import Path

import pytest
from boards import monitor
from harness import (BUILD, PROGRAMS, SWIMLANE, open_spans, record, recording, report, running,
                     scripted, spans, swimlane, validate, wait_until)
from sysfs import CARD, add_card


@pytest.fixture(autouse=True)
def made_up_sysfs(monkeypatch, tmp_path):
    monkeypatch.setenv("SWIMLANE_SYSFS", str(tmp_path / "sys"))


def test_missing_sysfs_is_named():
    for done in swimlane("devices", status=1), record(f"pci:{CARD}", status=1):
        assert "sysfs is mounted" in done.stderr


def test_devices_are_listed_with_what_stands_in_their_way():
    add_card()
    add_card("0000:04:00.0", command=0)
    usable, disabled = report("devices")["devices"]
    assert (usable["address"], usable["usable"], [bar["bytes"] for bar in usable["bars"]]) == (
        CARD, True, [4096, 65536])
    assert "disabled" in disabled["problem"] and "disabled" in swimlane("devices").stdout


@pytest.mark.parametrize("which", [CARD, "03:00.0,bar=2", "1af4:1110,index=1"])
def test_bar_is_drained(which):
    add_card("0000:01:00.0")
    with scripted(f"format {add_card()}/resource2 4096 4096", "tasks 20", "finish"):
        record(f"pci:{which},offset=4096")
    assert [row["task"] for row in spans("a.swl")] == list(map(str, range(20)))


def test_counter_register_gives_direct_facts():
    card = add_card()
    with scripted(f"format {card}/resource2 0 4096", "tasks 1", "read"):
        (card / "resource0").write_bytes(struct.pack("<16xQ4072x", 2**40 + 5))
        record(f"pci:{CARD},counter=16,counter_bar=0", "--duration", "0.5")
    assert f'"source":"direct","ticks":"{2**40 + 5}"' in swimlane(
        "export", "a.swl", "-f", "json", "-o", "-").stdout


@pytest.mark.parametrize("which, words", [
    ("1af4:1110", "3 cards match"), ("1af4:1110,index=3", "has index 2"), ("04:00.0", "disabled"),
    ("05:00.0", "does not answer"), ("09:00.0", "no such PCI device"), (f"{CARD},bar=1", "no memory BAR 1"),
    (f"{CARD},lanes=4,ring=1M", "BAR 2 is too small")])
def test_each_refusal_has_its_message(which, words):
    add_card()
    add_card("0000:04:00.0", command=0)
    add_card("0000:05:00.0", command=0xffff)
    assert words in record(f"pci:{which}", status=1).stderr and not Path("a.swl").exists()


@pytest.mark.parametrize("ruin", [lambda bar: bar.write(b"\xff" * 65536), lambda bar: bar.write(bytes(65536)),
                                  lambda bar: bar.truncate(0)], ids=["ones", "zeros", "SIGBUS"])
def test_vanished_card_leaves_a_finished_capture(ruin):
    bar = add_card() / "resource2"
    subprocess.run([PROGRAMS / "scripted_device", "format", bar, "0", "4096", "tasks", "3", "hang"], check=True)
    with recording(f"pci:{CARD}") as runner:
        wait_until(lambda: open_spans("a.swl"))
        with open(bar, "r+b") as file:
            ruin(file)
        assert runner.wait(60) == 1
    info = report("info", "a.swl")
    assert info["complete"] and info["devices"][0]["vanished"] and info["markers"]["kept"] == 7


def guest(script, *kernel_options, qemu_options=()):
    """Boots Linux with the file `card` as an ivshmem device's BAR 2, and runs the script as root."""
    libraries = re.findall(r"/\S+", subprocess.check_output(["ldd", SWIMLANE], text=True))
    for source, place in [(SWIMLANE, "/bin/swimlane"), (BUILD / "guest/busybox", "/bin/busybox"),
                          *zip(libraries, libraries)]:
        Path(f"root{place}").parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(source, f"root{place}")
    Path("root/init").write_text(f"""#!/bin/busybox sh
        /bin/busybox --install -s /bin; mkdir -p /sys /proc /dev /etc /tmp; chmod 777 /tmp; chmod 755 /; cd /tmp
        mount -t sysfs none /sys; mount -t proc none /proc; mount -t devtmpfs none /dev
        echo ada:x:1000:1000::/tmp:/bin/sh > /etc/passwd
        {script}
        poweroff -f""")
    os.chmod("root/init", 0o755)
    subprocess.run("cd root && find . | cpio --quiet -o -H newc -R 0:0 > ../initrd", shell=True, check=True)
    with open("card", "ab") as card:
        card.truncate(1 << 20)
    return running(
        "timeout", 150, "qemu-system-x86_64", *"-M pc -m 256M -accel tcg -nic none -display none -monitor none "
        "-serial stdio -no-reboot -qmp unix:qmp,server=on,wait=off -initrd initrd "
        "-object memory-backend-file,id=shm,mem-path=card,size=1M,share=on "
        "-device ivshmem-plain,memdev=shm,id=card,addr=5".split(), *qemu_options, "-kernel", BUILD / "guest/vmlinuz",
        "-append", " ".join(["console=ttyS0 loglevel=0 panic=-1", *kernel_options]),
        stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, errors="replace")


def test_real_card_is_drained_in_a_guest_until_it_is_unplugged():
    script = """
        echo "listed: $(swimlane devices --json 1af4:1110 | tr -d '\\n')"
        echo "as a user: $(su ada -c 'swimlane record -d pci:1af4:1110 -o u.swl' 2>&1)"
        swimlane record -q -d pci:1af4:1110 --block --user ada -o a.swl -- sh -c '
            echo "job runs as $(id -u)"; until swimlane status a.swl | grep -q "#5000"; do sleep 0.2; done
            echo drained; until swimlane status a.swl | grep -q vanished; do sleep 0.2; done'
        echo "capture: $(base64 a.swl | tr -d '\\n')"
        """
    with scripted("format card 0 4096", "read", "ready", "tasks 5000", "hang", "read") as go_on, guest(script) as qemu:
        said = {}
        for line in qemu.stdout:
            key, _, said[key] = line.strip().partition(": ")
            if key == "job runs as 1000":
                go_on()
            elif key == "drained":
                monitor("device_del", id="card")
    validate(json.loads(said["listed"]), "devices")
    assert json.loads(said["listed"])["devices"][0]["address"] == "0000:00:05.0"
    assert "no permission" in said["as a user"]
    Path("a.swl").write_bytes(base64.b64decode(said["capture"]))
    info = report("info", "a.swl")
    assert info["complete"] and info["devices"][0]["vanished"] and info["markers"]["kept"] == 10_001
    assert [int(row["task"]) for row in spans("a.swl") if row["name"] == "task"] == list(range(5001))


def test_kernel_lockdown_is_named_in_a_guest():
    with guest("swimlane record -d pci:1af4:1110 -o a.swl", "lockdown=integrity") as qemu:
        assert "kernel lockdown forbids" in qemu.stdout.read()


def test_small_bar_is_usable_once_it_starts_on_a_page():
    card = add_card()
    aligned = (card / "resource").read_text()
    (card / "resource").write_text(aligned.replace("0xfe000000 0xfe000fff", "0xfe000800 0xfe000fff"))
    options = f"pci:{CARD},bar=0", "--duration", "0.1"
    assert f"pci=resource_alignment={CARD}" in record(*options, status=1).stderr
    with scripted(f"format {card}/resource2 0 4096", "tasks 2", "finish"):
        record(f"pci:{CARD},bar=2", to="another.swl")
    (card / "resource").write_text(aligned)
    assert "page" not in record(*options, status=None).stderr


def test_advice_on_users_and_on_alignment_works_in_a_guest():
    Path("root/bin").mkdir(parents=True)
    shutil.copy(PROGRAMS / "host_job", "root/bin")
    script = """
        echo bob:x:1001:1001::/tmp:/bin/sh >> /etc/passwd
        try() { key=$1; shift; said=$("$@" 2>&1); echo "$key: $? $(echo $said)"; }
        job='host_job span marked'
        try unknown swimlane record -q --user adda -o a.swl -- $job
        try known swimlane record -q --user $(id -u ada) -o known.swl -- $job
        try "no root" su bob -c "swimlane record -q --user ada -o b.swl -- $job"
        try "shut out" swimlane record -q -o c.swl -- su ada -c "$job"
        try "let in" swimlane record -q --user ada -o d.swl -- $job
        echo "spans: $(for each in known c d; do swimlane export $each.swl -f csv -o - 2>&1 | grep -c marked; done | xargs)"
        echo 1 > /sys/bus/pci/devices/0000:00:05.0/enable
        echo "card: $(swimlane devices --json 1af4:1110 | tr -d '\\n')"
        """
    with guest(script, "pci=resource_alignment=0000:00:05.0") as qemu:
        said = dict(line.strip().partition(": ")[::2] for line in qemu.stdout)
    assert "that `id` knows" in said["unknown"] and "run under sudo" in said["no root"], said
    assert "swimlane record --user" in said["shut out"]
    assert (said["known"], said["let in"], said["spans"]) == ("0", "0", "1 0 1")
    (card,) = json.loads(said["card"])["devices"]
    assert card["usable"] and card["bars"][0]["bytes"] == 4096  # the card's own is 256
