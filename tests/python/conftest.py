"""These tests run in the environment of `make test-python`, and share the system tests' harness."""

import pytest


@pytest.fixture(autouse=True)
def own_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
