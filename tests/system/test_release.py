"""The release's programs, firmware, captures and command lines against today's code."""

import csv
import json
import os
import re
import subprocess
from collections import Counter
from pathlib import Path

import pytest
from harness import BUILD, ROOT, SWIMLANE, report, spans, swimlane

RELEASE = BUILD / "release"
OLD = RELEASE / "root/usr"
OLD_SWIMLANE = OLD / "bin/swimlane"
STAMPS = (
    "device",
    "epoch",
    "lane",
    "depth",
    "category",
    "name",
    "task",
    "begin_ticks",
    "end_ticks",
    "state",
    "kind",
    "args",
)

pytestmark = pytest.mark.skipif(
    not (RELEASE / "built").exists(), reason="the release's commit is not at hand"
)


def run(*command, statuses=(0,), **variables):
    inherited = {key: value for key, value in os.environ.items() if not key.startswith("MAKE")}
    done = subprocess.run(
        list(map(str, command)),
        capture_output=True,
        text=True,
        timeout=300,
        env={**inherited, **{key: str(value) for key, value in variables.items()}},
    )
    assert done.returncode in statuses, done.stdout[-2000:] + done.stderr[-2000:]
    return done


def old_spans(capture):
    return list(
        csv.DictReader(
            run(OLD_SWIMLANE, "export", capture, "-f", "csv", "-o", "-").stdout.splitlines()
        )
    )


def tally(rows, *columns):
    return Counter(tuple(row[column] for column in columns) for row in rows)


def stamps(rows):
    """A better solver may count wraps that the release's could not, and the other way round."""
    return tally(
        ({**row, "state": row["state"].replace("ambiguous", "closed")} for row in rows), *STAMPS
    )


@pytest.fixture(scope="module")
def new(tmp_path_factory):
    root = tmp_path_factory.mktemp("root")
    run("make", "-s", "-C", ROOT, "install", f"DESTDIR={root}", "PREFIX=/usr")
    return root / "usr"


def build(source, usr, output, *linking):
    flags = run(
        "pkg-config",
        *linking,
        "--cflags",
        "--libs",
        "swimlane",
        PKG_CONFIG_PATH=usr / "lib/pkgconfig",
        PKG_CONFIG_SYSROOT_DIR=usr.parent,
    ).stdout.split()
    run(
        "cc",
        "-D_GNU_SOURCE",
        "-Wall",
        "-Werror",
        "-pthread",
        *linking,
        RELEASE / source,
        *flags,
        "-o",
        output,
    )
    return Path(output).resolve()


@pytest.mark.parametrize(
    "source, device, arguments",
    [
        ("docs/examples/in_memory.c", None, []),
        ("docs/examples/copy_callbacks.c", None, []),
        ("docs/examples/hosted_device.c", "shm:region,lanes=1,ring=64K", []),
        ("docs/examples/host_spans.c", "host", []),
        ("tests/programs/every_marker.c", "shm:region,lanes=2,ring=64K", ["kinds"]),
        ("tests/programs/host_job.c", "host:lanes=8,ring=1M", ["threads"]),
    ],
)
def test_program_works_from_source_and_as_a_binary(source, device, arguments, new):
    def outcome(program, usr, read=spans):
        for stale in "a.swl", "region":
            Path(stale).unlink(missing_ok=True)
        command = (
            [usr / "bin/swimlane", "record", "-d", device, "-o", "a.swl", "--", program, *arguments]
            if device
            else [program, "a.swl"]
        )
        run(*command, LD_LIBRARY_PATH=usr / "lib")
        return tally(read("a.swl"), "depth", "category", "name", "task", "state", "kind", "args")

    dynamic = build(source, OLD, "dynamic")
    expected = outcome(dynamic, OLD, old_spans)
    assert expected
    assert outcome(dynamic, new) == expected
    assert outcome(build(source, OLD, "static", "--static"), new) == expected
    assert outcome(build(source, new, "rebuilt"), new) == expected


def test_static_link_line_needs_no_other_library(new):
    libraries = re.search("Libs.private:(.*)", (OLD / "lib/pkgconfig/swimlane.pc").read_text())[
        1
    ].split()
    run(
        "cc",
        RELEASE / "docs/examples/in_memory.c",
        f"-I{new}/include/swimlane",
        new / "lib/libswimlane.a",
        *libraries,
        "-o",
        "program",
    )
    run("./program", "a.swl")
    assert spans("a.swl")


def test_no_symbol_or_installed_file_is_gone(new):
    def symbols(usr):
        return {
            line.split()[-1]
            for line in run(
                "nm", "-D", "--defined-only", usr / "lib/libswimlane.so.1"
            ).stdout.splitlines()
        }

    def files(usr):
        return {
            path.relative_to(usr)
            for folder in ("bin", "include", "share/swimlane/schema")
            for path in (usr / folder).rglob("*")
        }

    assert symbols(OLD) <= symbols(new)
    assert files(OLD) <= files(new)


def test_no_command_or_option_is_gone():
    for command in re.findall(r"^  (\w+)   ", run(OLD_SWIMLANE, "--help").stdout, re.M):
        old, today = (
            set(re.findall(r"(?<![\w-])--?[a-z][\w-]*", run(program, command, "--help").stdout))
            for program in (OLD_SWIMLANE, SWIMLANE)
        )
        assert old <= today, command


def rebuilt_demo(new):
    """The release's firmware, with today's collector."""
    collector, boards = new / "share/swimlane/collector", RELEASE / "firmware/boards"
    run(
        "clang",
        "--target=aarch64-none-elf",
        "-mgeneral-regs-only",
        "-mstrict-align",
        "-std=c11",
        "-ffreestanding",
        "-O1",
        "-ffunction-sections",
        "-nostdlib",
        "-static",
        "-fuse-ld=lld",
        f"-I{collector}",
        f"-I{boards}",
        "-Wl,--gc-sections,--defsym=image_base=0x40200000,--entry=board_entry",
        "-T",
        boards / "image.ld",
        *(RELEASE / "firmware/demo").glob("*.c"),
        boards / "aarch64.c",
        *collector.glob("*.c"),
        "-o",
        "demo.elf",
    )
    return "demo.elf"


def test_firmware_is_drained_as_a_binary_and_from_source(new):
    def outcome(image, program):
        Path("board.mem").unlink(missing_ok=True)
        run(
            program,
            "record",
            "-d",
            "shm:board.mem",
            "-o",
            "a.swl",
            "--force",
            "--block",
            "--",
            RELEASE / "firmware/boards/boot.sh",
            "aarch64",
            image,
            "board.mem",
        )
        rows = (old_spans if program == OLD_SWIMLANE else spans)("a.swl")
        return tally(
            (row for row in rows if row["kind"] != "wait"), "depth", "category", "name", "state"
        )

    image = RELEASE / "build/firmware/aarch64/demo.elf"
    expected = outcome(image, OLD_SWIMLANE)
    assert expected.total() > 1000
    assert outcome(image, SWIMLANE) == expected
    assert outcome(rebuilt_demo(new), SWIMLANE) == expected


def fields(document, path=""):
    """Each field's path and type. A null may stand for any type."""
    if isinstance(document, dict):
        return {
            field for key, value in document.items() for field in fields(value, f"{path}.{key}")
        }
    if isinstance(document, list):
        return {field for value in document for field in fields(value, f"{path}[]")}
    kind = "number" if type(document) in (int, float) else type(document).__name__
    return set() if document is None else {(path, kind)}


@pytest.mark.parametrize(
    "device, options",
    [
        ("sim:lanes=3,tasks=200,task_ns=10000", "--block --label a=b"),
        ("sim:lanes=2,tasks=20000,task_ns=0,ring=1024", ""),
        ("sim:lanes=2,tasks=60000,task_ns=0", "--block --keep 64K"),
        ("sim:lanes=2,tasks=40,task_ns=10000,reset_at=20", "--block"),
        ("sim:lanes=2,tasks=200,task_ns=10000,bits=32", "--block"),
    ],
)
def test_capture_reads_the_same(device, options):
    run(OLD_SWIMLANE, "record", "-d", device, "-o", "a.swl", *options.split())
    run(OLD_SWIMLANE, "export", "a.swl", "-f", "json", "-o", "a.json")
    expected = stamps(old_spans("a.swl"))
    assert expected and stamps(spans("a.swl")) == stamps(spans("a.json")) == expected
    assert (
        json.loads(run(OLD_SWIMLANE, "info", "a.swl", "--json").stdout)["markers"].items()
        <= report("info", "a.swl")["markers"].items()
    )


def test_no_json_field_is_gone_and_a_saved_summary_is_a_baseline():
    run(
        OLD_SWIMLANE,
        "record",
        "-d",
        "shm:region,lanes=2,ring=64K",
        "-o",
        "a.swl",
        "--",
        build("tests/programs/every_marker.c", OLD, "job", "--static"),
        "kinds",
    )
    for command in "info a.swl", "check a.swl", "status a.swl", "summary a.swl", "diff a.swl a.swl":
        old = json.loads(run(OLD_SWIMLANE, *command.split(), "--json", statuses=(0, 3)).stdout)
        today = report(*command.split(), status=None)
        assert old.keys() <= today.keys(), command
        assert fields({key: old[key] for key in old if today[key] != []}) <= fields(today), command
    run(OLD_SWIMLANE, "record", "-d", "sim:lanes=1,tasks=200,task_ns=10000", "-o", "b.swl")
    Path("baseline.json").write_text(run(OLD_SWIMLANE, "summary", "b.swl", "--json").stdout)
    swimlane("diff", "baseline.json", "b.swl", "--fail-above", "5")


KEEPS_LANE = """#include <swimlane_host.h>
#include <sys/wait.h>
#include <unistd.h>
int main(void)
{
    struct swl_lane *lane = swl_host_lane();
    swl_name parent = swl_host_name("job", "parent"), child = swl_host_name("job", "child");
    swl_name own = fork() ? parent : child;
    int status = 0;
    for (int i = 0; i < 1000; i++) {
        SWL_SCOPE(lane, own);
        swl_arg(lane, own, own, i);
        swl_lane_flush(lane);
    }
    wait(&status);
    return status != 0;
}"""


def test_lane_kept_across_fork_with_a_collector_compiled_in(new):
    """The release's drops the child's markers, as it did; today's keeps them."""
    Path("job.c").write_text(KEEPS_LANE)
    for usr, expected in (OLD, ["parent"]), (new, ["parent", "child"]):
        run(
            "cc",
            "job.c",
            *(usr / "share/swimlane/collector").glob("swl_*.c"),
            f"-I{usr}/include/swimlane",
            f"-L{usr}/lib",
            "-lswimlane",
            "-o",
            "job",
        )
        run(
            SWIMLANE, "record", "-o", "a.swl", "--force", "--", "./job", LD_LIBRARY_PATH=new / "lib"
        )
        assert tally(spans("a.swl"), "name", "state") == {
            (name, "closed"): 1000 for name in expected
        }
