"""UIO and /dev/mem, inside a Linux guest. Never this machine's."""

import base64
import shutil
import struct
from pathlib import Path

from black_box import firmware, whole_tasks
from harness import BUILD, record, scripted, spans
from test_pci import guest


def test_windows_are_drained_in_a_guest():
    """UIO's generic driver does not map ivshmem's kind of BAR, so it gets a SCSI card's 8 KiB of RAM."""
    Path("root").mkdir()
    for module in BUILD.glob("guest/uio*.ko"):
        shutil.copy(module, "root")
    firmware("close", ring=2048, tasks=2)
    words = enumerate(struct.iter_unpack("<I", Path("ram").read_bytes()))
    script = f"""
        bar() {{ sed -n '3s/ .*//p' /sys/bus/pci/devices/0000:00:$1.0/resource; }}
        swimlane record -q -d shm:/dev/mem,offset=$(($(bar 05) + 4160)) -o a.swl
        echo "mem: $(base64 a.swl | tr -d '\\n')"
        echo "no address: $(swimlane record -d shm:/dev/mem,lanes=1,ring=4K -o c.swl 2>&1)"
        at=$(bar 06); {"; ".join(f"devmem $((at + {64 + 4 * index})) 32 {word}" for index, (word,) in words if word)}
        insmod /uio.ko; insmod /uio_pci_generic.ko; echo 1000 0012 > /sys/bus/pci/drivers/uio_pci_generic/new_id
        swimlane record -q -d shm:/dev/uio0,map=1,offset=64 --user ada --duration 20s -o b.swl
        echo "uio: $(base64 b.swl | tr -d '\\n')"
        echo "no map: $(swimlane record -d shm:/dev/uio0,map=3 -o c.swl 2>&1)"
        echo "beyond: $(swimlane record -d shm:/dev/uio0,map=1,offset=8K -o c.swl 2>&1)"
        """
    with (
        scripted("format card 4160 4096", "tasks 20", "finish", "read"),
        guest(script, qemu_options=["-device", "lsi53c895a,addr=6"]) as qemu,
    ):
        said = dict(line.strip().partition(": ")[::2] for line in qemu.stdout)
    for window in "mem", "uio":
        assert window in said, list(said.items())
        Path(f"{window}.swl").write_bytes(base64.b64decode(said[window]))
    assert [int(row["task"]) for row in spans("mem.swl")] == list(range(20))
    assert whole_tasks(spans("uio.swl")) == [0, 1]
    assert (
        "physical address" in said["no address"]
        and "no map 3" in said["no map"]
        and "offset=" in said["beyond"]
    )


def test_other_character_device_is_refused():
    assert "no UIO device" in record("shm:/dev/null", status=1).stderr
