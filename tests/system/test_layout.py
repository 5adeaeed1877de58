"""The host's source keeps the layout that docs/architecture.md describes."""

import graphlib
import re
import subprocess
from collections import Counter

from harness import BUILD, ROOT

HOST = ROOT / "host"
SOURCES = {path.relative_to(HOST): path.read_text() for path in HOST.rglob("*.[ch]")}
# In the data's way. A folder includes only those before it.
FOLDERS = [
    "include",
    "base",
    "json",
    "clock",
    "capture",
    "spans",
    "transport",
    "record",
    "trigger",
    "job",
    "gpu",
    "sim",
    "input",
    "timeline",
    "report",
    "export",
    "runner",
    "cli",
    "python",
    "nvtx",
]


def test_no_folder_includes_a_later_one():
    late = [
        f"{path} includes {folder}/"
        for path, text in SOURCES.items()
        for folder in re.findall(r'^#include "(\w+)/', text, re.M)
        if folder in FOLDERS and FOLDERS.index(folder) > FOLDERS.index(path.parts[0])
    ]
    assert late == []


def test_json_depends_on_base_alone():
    assert {
        folder
        for path, text in SOURCES.items()
        if path.parts[0] == "json"
        for folder in re.findall(r'^#include "(\w+)/', text, re.M)
    } == {"base", "json"}


def test_only_json_parses_and_serialises():
    assert {
        path.parts[0]
        for path, text in SOURCES.items()
        if re.search(r"\b(json_load|json_dump|yajl_)\w*\(", text)
    } == {"json"}


def test_no_files_call_each_other_in_a_circle():
    objects = [
        BUILD / "obj" / "host" / path.with_suffix(".o") for path in SOURCES if path.suffix == ".c"
    ]
    listing = subprocess.check_output(
        ["nm", "-gPA", *filter(lambda path: path.exists(), objects)], text=True
    )
    symbols = [line.split()[:3] for line in listing.splitlines()]
    homes = {name: file for file, name, kind in symbols if kind != "U"}
    calls = graphlib.TopologicalSorter()
    for file, name, kind in symbols:
        if kind == "U" and name in homes:
            calls.add(file, homes[name])
    assert len(list(calls.static_order())) > 100  # a circle raises, and is named


def test_each_shared_struct_is_defined_once():
    names = Counter(
        name
        for text in SOURCES.values()
        for name in re.findall(r"^struct (swl_\w+) \{", text, re.M)
    )
    assert [name for name, count in names.items() if count > 1] == []
