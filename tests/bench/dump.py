"""Searching a 4 GiB dump, against only reading it; and what overwriting costs a marker."""

import random
from pathlib import Path

from measure import BUILD, SWIMLANE, figure, instructions, run, scratch

FIRMWARE = BUILD / "tests/programs/black_box"
DUMP_BYTES = 4 << 30
NOISE_BYTES = 512 << 20
TASKS = 100_000


def print_search(folder: Path) -> None:
    """Noise comes first, then a hole that costs no disk, and the region last."""
    run(FIRMWARE, folder / "region", 4, 65536, 64, TASKS, "overwrite")
    noise = random.Random(1).randbytes(1 << 20)
    with open(folder / "dump", "wb") as dump:
        for _ in range(NOISE_BYTES // len(noise)):
            dump.write(noise)
        dump.seek(DUMP_BYTES)
        dump.write((folder / "region").read_bytes())
    reads, searches = [], []
    for _ in range(2):
        reads.append(run("dd", f"if={folder}/dump", "of=/dev/null", "bs=128K"))
        searches.append(run(SWIMLANE, "status", folder / "dump"))
    read, search = (min(each.cpu_seconds for each in runs) for runs in (reads, searches))
    figure(
        "dump_search_ratio", search / read, f"of the {read:.2f} s of CPU that dd takes to read it"
    )
    figure("dump_peak_mib", searches[0].peak_mib, "for 4 GiB")


def print_cost(folder: Path) -> None:
    dropping = instructions("main", FIRMWARE, folder / "a", 1, 16 << 20, 64, TASKS, "batched")
    overwriting = instructions(
        "main", FIRMWARE, folder / "b", 1, 16 << 10, 64, TASKS, "batched", "overwrite"
    )
    figure(
        "overwrite_extra_instructions",
        (overwriting - dropping) / (6 * TASKS),
        "a marker, in a ring of 16 KiB, over one that never fills",
    )


with scratch() as work:
    print_search(work)
    print_cost(work)
