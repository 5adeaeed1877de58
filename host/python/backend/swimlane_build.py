"""The build backend: `make` builds the package, and this packs it. It needs no other package."""

import base64
import hashlib
import io
import os
import platform
import re
import subprocess
import sys
import sysconfig
import tarfile
import zipfile
from pathlib import Path

ROOT = Path(__file__).resolve().parents[3]
PACKAGE = ROOT / "build/python/swimlane"
SOURCES = (
    "Makefile",
    "README.md",
    "pyproject.toml",
    "docs",
    "firmware",
    "host",
    "schema",
    "shared",
)
C_LIBRARY = re.compile(r"lib(c|m|dl|rt|pthread|resolv)\.so")
NEEDS = (
    "swimlane: the build failed. It needs make, a C compiler, and the headers of Python, jansson, "
    "yajl, xxhash, zlib and libelf. `make setup wheel` installs them on Debian; docs/hosts.md has "
    "other systems. A wheel needs none of them."
)


def _release() -> str:
    versions = re.findall(r"^VERSION := (\S+)", (ROOT / "Makefile").read_text(), re.MULTILINE)
    return f"swimlane-{versions[0]}"


def _metadata() -> bytes:
    fields = {
        "Metadata-Version": "2.1",
        "Name": "swimlane",
        "Version": _release().partition("-")[2],
        "Summary": "A tracer for accelerators",
        "Requires-Python": ">=3.10",
        "Description-Content-Type": "text/markdown",
    }
    head = "".join(f"{key}: {value}\n" for key, value in fields.items())
    return f"{head}\n".encode() + (ROOT / "README.md").read_bytes()


def _tag() -> str:
    library, version = platform.libc_ver()
    system = f"manylinux_{version.replace('.', '_')}" if library == "glibc" else "linux"
    return f"cp310-abi3-{system}_{platform.machine()}"


def _files_under(path: Path) -> list[Path]:
    found = [path] if path.is_file() else sorted(path.rglob("*"))
    return [each for each in found if each.is_file() and "__pycache__" not in each.parts]


def _make() -> None:
    jobs = f"-j{len(os.sched_getaffinity(0))}"
    headers = f"PYTHON_INCLUDE={sysconfig.get_path('include')}"
    try:
        subprocess.run(["make", "-s", jobs, headers, "python"], cwd=ROOT, check=True)
    except (OSError, subprocess.CalledProcessError):
        sys.exit(NEEDS)


def _libraries(binaries: list[Path]) -> dict[str, Path]:
    """What they load besides the C library, by soname."""
    listing = subprocess.run(["ldd", *binaries], capture_output=True, text=True, check=True).stdout
    found = re.findall(r"^\s*(lib\S+) => (/.*) \(0x", listing, re.MULTILINE)
    return {name: Path(path) for name, path in found if not C_LIBRARY.match(name)}


def _package() -> dict[str, bytes]:
    """The package with the libraries that it loads.

    Those get names of our own, so that they and a process's other copies leave each other alone.
    A name of the same length can be replaced in place, with no tool to edit ELF.
    """
    paths = {f"swimlane/{path.relative_to(PACKAGE)}": path for path in _files_under(PACKAGE)}
    files = {name: path.read_bytes() for name, path in paths.items()}
    binaries = [name for name, content in files.items() if content.startswith(b"\x7fELF")]
    libraries = _libraries([paths[name] for name in binaries])
    for soname, path in libraries.items():
        binaries.append(f"swimlane/lib/swl{soname[3:]}")
        files[binaries[-1]] = path.read_bytes()
    for name in binaries:
        for soname in libraries:
            files[name] = files[name].replace(f"{soname}\0".encode(), f"swl{soname[3:]}\0".encode())
    return files


def _record(files: dict[str, bytes], own_name: str) -> bytes:
    lines = []
    for name, content in files.items():
        digest = base64.urlsafe_b64encode(hashlib.sha256(content).digest()).rstrip(b"=").decode()
        lines.append(f"{name},sha256={digest},{len(content)}\n")
    return "".join([*lines, f"{own_name},,\n"]).encode()


def _pack_wheel(wheel_directory: str) -> str:
    files, info = _package(), f"{_release()}.dist-info"
    wheel = f"Wheel-Version: 1.0\nGenerator: swimlane\nRoot-Is-Purelib: false\nTag: {_tag()}\n"
    files[f"{info}/METADATA"] = _metadata()
    files[f"{info}/WHEEL"] = wheel.encode()
    files[f"{info}/entry_points.txt"] = b"[console_scripts]\nswimlane = swimlane.__main__:main\n"
    files[f"{info}/RECORD"] = _record(files, f"{info}/RECORD")
    name = f"{_release()}-{_tag()}.whl"
    with zipfile.ZipFile(Path(wheel_directory, name), "w") as archive:
        for path, content in files.items():
            entry = zipfile.ZipInfo(path)
            entry.external_attr = (0o100755 if content.startswith(b"\x7fELF") else 0o100644) << 16
            archive.writestr(entry, content, zipfile.ZIP_DEFLATED)
    return name


def build_wheel(
    wheel_directory: str, config_settings: object = None, metadata_directory: object = None
) -> str:
    _make()
    return _pack_wheel(wheel_directory)


def build_sdist(sdist_directory: str, config_settings: object = None) -> str:
    name, metadata = f"{_release()}.tar.gz", _metadata()
    entry = tarfile.TarInfo(f"{_release()}/PKG-INFO")
    entry.size = len(metadata)
    with tarfile.open(Path(sdist_directory, name), "w:gz") as archive:
        archive.addfile(entry, io.BytesIO(metadata))
        for path in (path for source in SOURCES for path in _files_under(ROOT / source)):
            archive.add(path, f"{_release()}/{path.relative_to(ROOT)}")
    return name


if __name__ == "__main__":  # for make, which has built the package
    kind, folder = sys.argv[1:]
    print(Path(folder, _pack_wheel(folder) if kind == "wheel" else build_sdist(folder)))
