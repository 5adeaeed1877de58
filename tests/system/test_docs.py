"""The manual: its commands run, its code is compiled code, and its links lead somewhere."""

import contextlib
import os
import re
import signal
import subprocess
from pathlib import Path

import pytest
from harness import ROOT, report, spans
from sysfs import add_card

PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]

# Goals that other tests or CI build in earnest must merely exist here, and nothing is installed.
PRELUDE = f"""
make() {{ command make -n -C {ROOT} "$@" >/dev/null; }}
apt() {{ shift; dpkg-query -W "$@"; }}
sudo() {{ "$@"; }}
"""


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```$", page.read_text(), re.M | re.S)


def pages_with(language):
    return pytest.mark.parametrize("page", [page for page in PAGES if blocks(page, language)],
                                   ids=lambda page: page.name)


@pytest.fixture(scope="module")
def installed(tmp_path_factory):
    prefix = tmp_path_factory.mktemp("prefix")
    variables = {key: value for key, value in os.environ.items() if not key.startswith("MAKE")}
    subprocess.run(["make", "-s", "-C", ROOT, "install", f"PREFIX={prefix}"], check=True, env=variables)
    return {**variables, "PATH": f"{prefix}/bin:{os.environ['PATH']}", "LD_LIBRARY_PATH": f"{prefix}/lib",
            "PKG_CONFIG_PATH": f"{prefix}/lib/pkgconfig", "SWIMLANE_SYSFS": "sys", "USER": str(os.getuid()),
            "OMPI_ALLOW_RUN_AS_ROOT": "1", "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": "1",
            "OMPI_MCA_rmaps_base_oversubscribe": "1"}


@pages_with("sh")
def test_commands_run(page, installed):
    for folder in "build", "docs", "firmware", "tests":
        Path(folder).symlink_to(ROOT / folder)
    add_card()
    # `set -e` overlooks a failure before &&.
    script = PRELUDE + "".join(blocks(page, "sh")).replace(" && ", "; ")
    with open("said", "w") as said, subprocess.Popen(
            ["bash", "-eux", "-c", script], env=installed, stdout=said, stderr=said, process_group=0) as shell:
        try:
            assert shell.wait(180) == 0, Path("said").read_text()[-3000:]
        finally:
            with contextlib.suppress(ProcessLookupError):
                os.killpg(shell.pid, signal.SIGKILL)


@pages_with("c")
def test_code_is_quoted_from_compiled_files(page):
    sources = [" ".join(path.read_text().split()) for folder in ("docs", "firmware", "tests")
               for path in (ROOT / folder).rglob("*") if path.suffix in (".c", ".h", ".cu")]
    for block in blocks(page, "c"):
        assert any(" ".join(block.split()) in source for source in sources), block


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
