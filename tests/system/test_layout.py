"""The host's source keeps the layout that docs/architecture.md describes."""

import re

from harness import ROOT

HOST = ROOT / "host"
SOURCES = {path.relative_to(HOST): path.read_text() for path in HOST.rglob("*.[ch]")}
# In the data's way. A folder includes only those before it.
FOLDERS = ["include", "base", "json", "clock", "capture", "spans", "transport", "record", "trigger", "job", "gpu", "sim",
           "input", "timeline", "report", "export", "runner", "cli", "python", "nvtx"]


def test_no_folder_includes_a_later_one():
    late = [f"{path} includes {folder}/" for path, text in SOURCES.items()
            for folder in re.findall(r'^#include "(\w+)/', text, re.M)
            if folder in FOLDERS and FOLDERS.index(folder) > FOLDERS.index(path.parts[0])]
    assert late == []


def test_json_depends_on_base_alone():
    assert {folder for path, text in SOURCES.items() if path.parts[0] == "json"
            for folder in re.findall(r'^#include "(\w+)/', text, re.M)} == {"base", "json"}


def test_only_json_parses_and_serialises():
    assert {path.parts[0] for path, text in SOURCES.items()
            if re.search(r"\b(json_load|json_dump|yajl_)\w*\(", text)} == {"json"}
