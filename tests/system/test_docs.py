"""The manual: its commands run, its code is compiled code, and its links lead somewhere."""

import os
import re
import shutil
import subprocess
from pathlib import Path

import pytest
from harness import ROOT, report, spans
from manual import PAGES, blocks, each_page, fenced, follow, is_program, needs_conda, script
from sysfs import add_card


@pytest.fixture(scope="module")
def installed(tmp_path_factory):
    prefix = tmp_path_factory.mktemp("prefix")
    variables = {key: value for key, value in os.environ.items() if not key.startswith("MAKE")}
    subprocess.run(["make", "-s", "-C", ROOT, "install", f"PREFIX={prefix}"], check=True, env=variables)
    return {**variables, "PATH": f"{prefix}/bin:{os.environ['PATH']}", "LD_LIBRARY_PATH": f"{prefix}/lib",
            "PKG_CONFIG_PATH": f"{prefix}/lib/pkgconfig", "SWIMLANE_SYSFS": "sys", "USER": str(os.getuid()),
            "OMPI_ALLOW_RUN_AS_ROOT": "1", "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": "1",
            "OMPI_MCA_rmaps_base_oversubscribe": "1", "OMPI_MCA_mpi_yield_when_idle": "1"}


# tests/python/test_manual.py has the other pages.
@each_page(lambda page: script(page) and not needs_conda(page))
def test_commands_run_and_print_what_is_shown(page, installed):
    if "nvcc " in script(page) and not shutil.which("nvcc"):
        pytest.skip("nvcc is not on PATH")
    add_card()
    follow(page, installed)


def test_code_is_quoted_from_files_that_tests_build():
    sources = [" ".join(path.read_text().split()) for folder in ("docs", "firmware", "tests")
               for path in (ROOT / folder).rglob("*") if path.suffix in (".c", ".h", ".cu", ".cl")]
    sources += [" ".join(path.read_text().split()) for path in ROOT.glob("docs/examples/*.py")]
    for page in PAGES:
        for kind, text in fenced(page):
            if kind in ("c", "python") and not is_program(kind, text):
                assert any(" ".join(text.split()) in source for source in sources), (page, text)


def test_no_sample_escapes_these_tests():
    for page in PAGES:
        assert 2 * len(fenced(page)) == page.read_text().count("```"), page
        assert {kind for kind, _ in fenced(page)} <= {"sh", "python", "c", "output", "hex", "text"}, page
        assert script(page) or not blocks(page, "output"), page
        for diagram in blocks(page, "text"):
            assert not re.search(r"^ *(\S*swimlane|make|sudo|pip|import|\w+run) ", diagram, re.M), page


def test_every_example_is_built_or_run():
    files = [*ROOT.glob("firmware/*.mk"), *ROOT.glob("tests/python/test_*.py"), *ROOT.glob("docs/examples/*.c")]
    users = "".join([*map(script, PAGES), *map(Path.read_text, files)])
    for example in ROOT.glob("docs/examples/*"):
        assert re.search(rf'(examples/|#include "){example.name}', users), example


def test_annotated_capture_reads_as_it_says():
    (block,) = blocks(ROOT / "docs/capture-format.md", "hex")
    Path("a.swl").write_bytes(b"".join(line[1:-1].encode() if line[0] == "'" else bytes.fromhex(line.split("#")[0])
                                       for line in block.splitlines()))
    assert [(row["task"], row["begin_ticks"], row["end_ticks"]) for row in spans("a.swl")] == [
        ("7", "100", "120"), ("14", "130", "170")]
    assert report("check", "a.swl")["markers"]["kept"] == 4


def test_links_lead_somewhere():
    for page in PAGES:
        prose = re.sub(r"^```.*?^```$", "", page.read_text(), flags=re.M | re.S)
        for path, anchor in re.findall(r"\]\((?!https:)([^)#]*)#?([^)]*)\)", prose):
            target = page.parent / path if path else page
            headings = re.findall(r"^#+ (.*)", target.read_text(errors="replace"), re.M)
            assert not anchor or anchor in [re.sub(r"[^\w-]", "", heading.lower().replace(" ", "-"))
                                            for heading in headings], (page, path, anchor)
