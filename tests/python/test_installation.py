"""Each way to install, in a fresh virtual environment."""

import os
import shutil
import sys
import tarfile
from pathlib import Path

import pytest
from harness import BUILD, ROOT
from python_harness import check_installed, run

# These builds test the packaging, and so may be quick.
QUICK = {"CFLAGS": "-O0"}


def sdist():
    backend = ROOT / "host/python/backend/swimlane_build.py"
    return Path(run(sys.executable, backend, "sdist", ".").stdout.strip()).resolve()


def test_from_the_checkout():
    check_installed(ROOT)


def test_from_the_sdist():
    check_installed(sdist(), **QUICK)


def test_from_a_git_url():
    """Of what git would commit now, so that an ignored file cannot be what makes it work."""
    with tarfile.open(sdist()) as archive:
        archive.extractall("repository", filter="data")
    (tree,) = Path("repository").resolve().iterdir()
    if (ROOT / ".gitignore").exists():
        shutil.copy(ROOT / ".gitignore", tree)
    author = ["-c", "user.name=test", "-c", "user.email=test@example.invalid"]
    for words in ["init", "-q"], ["add", "."], [*author, "commit", "-qm", "All"]:
        run("git", *words, cwd=tree)
    check_installed(f"git+file://{tree}", **QUICK)


@pytest.mark.parametrize("interpreter", os.environ["OTHER_PYTHONS"].split())
def test_one_wheel_serves_every_python(interpreter):
    check_installed(*BUILD.glob("swimlane-*.whl"), interpreter)
    tests = ROOT / "tests/system/test_python_marking.py"
    pytest_there = [sys.executable, "-m", "pytest", "-q", "-x", "-p", "no:cacheprovider", tests]
    run(*pytest_there, env={**os.environ, "JOB_PYTHON": interpreter})
