"""`record --nvtx`, with NVIDIA's headers and its Python package."""

import sys
from pathlib import Path

import pyarrow
import swimlane
from harness import spans
from harness import swimlane as command
from python_harness import in_order, pick, recorded, run, story


def instants():
    return pick(pyarrow.table(swimlane.read("a.swl").instants()).to_pylist(), "name", "category")


def test_a_c_program():
    (header,) = Path(sys.prefix).glob("targets/*/include/nvtx3/nvToolsExt.h")
    source = Path(__file__).with_name("nvtx_job.c")
    strict = ["-Wall", "-Wextra", "-Wconversion", "-Werror"]
    run("cc", *strict, "-isystem", header.parents[1], source, "-o", "job", "-pthread", "-ldl")
    said = command("record", "--nvtx", "-o", "a.swl", "--", "./job").stderr
    assert "warning" not in said
    rows = in_order(spans("a.swl"))
    assert story(rows) == (
        "+outer +aten::mm +transfer -aten::mm -outer +wide é€𝄞 -transfer -wide é€𝄞 "
        "+default +ncclAllReduce -default -ncclAllReduce +proxy -proxy "
        "+parent +child -child -parent"
    )
    assert [
        fields for fields in pick(rows, "name", "category", "args") if fields[1:] != ("nvtx", "")
    ] == [
        ("aten::mm", "nvtx", '{"seq":7,"op_id":81}'),
        ("ncclAllReduce", "NCCL", '{"payload":-5}'),
        ("proxy", "NCCL:ring", f'{{"payload":{1 << 40}}}'),
    ]
    lanes = {row["name"]: row["lane_name"].rsplit(maxsplit=1)[0] for row in rows}
    assert (lanes["outer"], lanes["wide é€𝄞"]) == ("trainer", "copier é")
    assert instants() == [("here", "nvtx"), ("proxy", "NCCL:ring")]


def test_nvidias_python_package():
    source = """
        import nvtx
        @nvtx.annotate("load", domain="cudf")
        def load():
            with nvtx.annotate("parse", domain="cudf"):
                nvtx.mark("half", domain="cudf", category="io")
        transfer = nvtx.start_range("transfer")
        load()
        nvtx.push_range("plain")
        nvtx.end_range(transfer)
        nvtx.pop_range()
    """
    rows = recorded(source, "--nvtx")
    assert story(rows) == "+transfer +load +parse -parse -load +plain -transfer -plain"
    assert pick(rows[1:3], "category", "depth") == [("cudf", "0"), ("cudf", "1")]
    assert instants() == [("half", "cudf:io")]
    assert recorded(source, "--force") == [], "only with --nvtx"


def test_there_must_be_a_job():
    assert "after --" in command("record", "--nvtx", "-d", "sim", "-o", "a.swl", status=2).stderr
