"""The wheel, and what the package reads without any other."""

import json
import re
import sys
from pathlib import Path

from harness import BUILD, ROOT, record, report
from python_harness import check_installed, python, run


def test_the_wheel_needs_nothing_but_the_c_library():
    (wheel,) = BUILD.glob("swimlane-*-cp310-abi3-*.whl")
    folder = check_installed(wheel)
    assert (folder / "py.typed").exists()
    listing = run("ldd", folder / "swimlane", folder / "_core.abi3.so", *folder.glob("lib/lib*"))
    outside = [path for path in re.findall(r"=> (\S+)", listing.stdout) if "/venv/" not in path]
    assert {Path(path).name.split(".")[0] for path in outside} <= {"libc", "libm", "libresolv"}
    exported = run("nm", "-D", "--defined-only", folder / "_core.abi3.so").stdout.split()[2::3]
    assert exported == ["PyInit__core"]


def test_reports_are_the_commands():
    record("sim:lanes=4,tasks=50")
    record("sim:lanes=4,tasks=50,task_ns=300000", to="b.swl")
    said = python("""
        import json, pickle
        run = pickle.loads(pickle.dumps(swimlane.read("a.swl", lane=range(1, 3))))
        print(json.dumps([run.summary(), run.status(), run.diff("b.swl", fail_above=5)]))
        run.export("a.pftrace")
    """)
    summary, status, diff = json.loads(said.stdout)
    old, new = Path("a.swl").resolve(), Path("b.swl").resolve()
    assert summary == report("summary", old, "--lane", "1,2")
    assert diff == report("diff", old, new, "--lane", "1-2", "--fail-above", 5, status=None)
    assert status.keys() == report("status", old).keys() and Path("a.pftrace").stat().st_size


def test_errors_are_exceptions_and_warnings_are_warnings():
    record("sim:lanes=2,tasks=50")
    Path("cut.swl").write_bytes(Path("a.swl").read_bytes()[:-20])
    said = python("""
        import warnings
        for call in ["read('absent.swl')", "read('a.swl', lane='x')", "read('a.swl', colour=1)",
                     "read('a.swl').summary(colour=1)", "diff('a.swl', 'absent.swl')"]:
            try:
                eval("swimlane." + call)
            except swimlane.Error as failure:
                print(type(failure).__name__, failure)
        with warnings.catch_warnings(record=True) as caught:
            warnings.simplefilter("always")
            swimlane.read("cut.swl").summary()
        assert len(caught) >= 2 and all("cut.swl" in str(each.message) for each in caught)
        for each in caught:
            assert (each.category, each.filename) == (swimlane.CaptureWarning, __file__)
    """)
    patterns = [
        "Error .*absent.swl",
        "UsageError .*'x'",
        *["UsageError .*colour"] * 2,
        "Error .*absent",
    ]
    for pattern, line in zip(patterns, said.stdout.splitlines(), strict=True):
        assert re.match(pattern, line)
    assert not said.stderr


def test_a_job_of_the_module_inherits_no_ignored_signal():
    def ignored(*before):
        return run(*before, "grep", "SigIgn", "/proc/self/status").stdout

    assert ignored(sys.executable, "-m", "swimlane", "record", "-o", "a.swl", "--") == ignored()


def test_the_manuals_first_python_runs():
    page = (ROOT / "docs/python.md").read_text()
    python(re.findall(r"^```python\n(.*?)^```$", page, re.M | re.S)[0])
    assert report("summary", "run.swl")["steps"]["count"] == 3
