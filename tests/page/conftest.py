"""One browser for all tests, and a folder for each."""

import pytest
from browser import Page, chromium
from harness import swimlane


@pytest.fixture(scope="session")
def driver():
    with chromium() as started:
        yield started


@pytest.fixture(autouse=True)
def own_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def show(driver):
    def merge_and_open(*arguments):
        swimlane("merge", *arguments, "-o", "page.html", "--force")
        return Page(driver, "page.html")

    return merge_and_open
