"""UIO and /dev/mem, inside a Linux guest. Never this machine's."""

import base64
import shutil
from pathlib import Path

from harness import BUILD, record, scripted, spans
from test_pci import guest


def test_windows_are_drained_in_a_guest():
    Path("root").mkdir()
    for module in BUILD.glob("guest/uio*.ko"):
        shutil.copy(module, "root")
    script = """
        bar=$(sed -n '3s/ .*//p' /sys/bus/pci/devices/0000:00:05.0/resource)
        swimlane record -q -d shm:/dev/mem,offset=$((bar + 4160)) -o a.swl
        echo "mem: $(base64 a.swl | tr -d '\\n')"
        echo "no address: $(swimlane record -d shm:/dev/mem,lanes=1,ring=4K -o c.swl 2>&1)"
        insmod /uio.ko; insmod /uio_pci_generic.ko; echo 1af4 1110 > /sys/bus/pci/drivers/uio_pci_generic/new_id
        swimlane record -q -d shm:/dev/uio0,map=1,offset=65600 --user ada -o b.swl
        echo "uio: $(base64 b.swl | tr -d '\\n')"
        echo "no map: $(swimlane record -d shm:/dev/uio0,map=3 -o c.swl 2>&1)"
        echo "beyond: $(swimlane record -d shm:/dev/uio0,map=1,offset=1M -o c.swl 2>&1)"
        """
    with scripted("format card 4160 4096", "tasks 20", "finish", "format card 65600 4096", "tasks 30", "finish",
                  "read"), guest(script) as qemu:
        said = dict(line.strip().partition(": ")[::2] for line in qemu.stdout)
    for window, tasks in ("mem", range(20)), ("uio", range(20, 50)):
        assert said[window], said
        Path("a.swl").write_bytes(base64.b64decode(said[window]))
        assert [int(row["task"]) for row in spans("a.swl")] == list(tasks)
    assert "physical address" in said["no address"] and "no map 3" in said["no map"] and "offset=" in said["beyond"]


def test_other_character_device_is_refused():
    assert "no UIO device" in record("shm:/dev/null", status=1).stderr
