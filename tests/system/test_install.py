"""From each way to get Swimlane, a program of one's own is built, recorded and exported."""

import os
import re
import subprocess
from pathlib import Path

import pytest
from harness import BUILD, ROOT


def shell(script, **variables):
    inherited = {key: value for key, value in os.environ.items() if not key.startswith("MAKE")}
    done = subprocess.run(["bash", "-euc", script], capture_output=True, text=True, timeout=400,
                          env={**inherited, **variables})
    assert done.returncode == 0, done.stdout[-2000:] + done.stderr[-2000:]
    return done.stdout


def from_checkout(root):
    shell(f"make -s -C {ROOT} install DESTDIR={root} PREFIX=/usr")


def from_package(root):
    shell(f"make -s -C {ROOT} deb; dpkg-deb -x {BUILD}/swimlane_*.deb {root}")


def from_tarball(root):
    shell(f"make -s -C {ROOT} dist; tar -xf {BUILD}/swimlane-*.tar.gz; "
          f"make -s -j2 CFLAGS=-O0 -C swimlane-* install DESTDIR={root} PREFIX=/usr; rm -r swimlane-*")


def from_clone(root):
    if not (ROOT / ".git").exists():
        pytest.skip("this is no git checkout")
    shell(f"git clone -q file://{ROOT} clone; "
          f"make -s -j2 CFLAGS=-O0 -C clone install DESTDIR={root} PREFIX=/usr; rm -rf clone")


@pytest.mark.parametrize("install", [from_checkout, from_package, from_tarball, from_clone])
def test_installed_files_are_enough(install, tmp_path):
    install(tmp_path / "root")
    usr = tmp_path / "root/usr"
    libdir = next(usr.rglob("libswimlane.so")).parent

    def use(script):
        return shell(script, PATH=f"{usr}/bin:/usr/bin:/bin", LD_LIBRARY_PATH=str(libdir),
                     PKG_CONFIG_PATH=str(libdir / "pkgconfig"), PKG_CONFIG_SYSROOT_DIR=str(usr.parent))

    Path("own.c").write_text("""#include <swimlane_host.h>
        int main(void) { SWL_SCOPE(swl_host_lane(), swl_host_name("mine", "my span")); }""")
    for link in ("cc own.c $(pkg-config --cflags --libs swimlane)",
                 "cc -static own.c $(pkg-config --static --cflags --libs swimlane)",
                 "c++ -x c++ own.c $(pkg-config --cflags --libs swimlane)"):
        assert ",mine,my span," in use(f"{link} -o own; swimlane record -d host -o a.swl --force -- ./own; "
                                       "swimlane export a.swl -f csv -o -")
    use(f"cp -r {usr}/share/swimlane/collector .; clang --target=thumbv7m-none-eabi -ffreestanding -Os "
        f"-nostdlib -fuse-ld=lld -Wl,-e,every_call -Icollector collector/*.c {ROOT}/tests/firmware/every_call.c")

    declared = set(re.findall(r"SWL_(?:API [^(]*?|SYMBOL\()(swl_\w+)[()]",
                              "".join(header.read_text() for header in usr.glob("include/swimlane/*.h"))))
    for library in "-D libswimlane.so", "-g libswimlane.a":
        symbols = re.findall(r" [A-Z] ([a-z_]\w+)", use(f"cd {libdir}; nm --defined-only {library}"))
        assert {re.sub("_host$", "", symbol) for symbol in symbols} == declared | {
            "swl_port_host_offset_ns", "swl_port_host_adopt"}
    assert "libswimlane.so.1]" in use(f"readelf -d {libdir}/libswimlane.so")
    assert "--fail-above" in use(f"man --warnings -l {usr}/share/man/man1/swimlane.1 2>warnings; test ! -s warnings")
    assert use(f". {usr}/share/bash-completion/completions/swimlane; COMP_WORDS=(swimlane su); COMP_CWORD=1; "
               "_swimlane swimlane su swimlane; echo ${COMPREPLY[@]}; COMP_WORDS=(swimlane record --ke); "
               "COMP_CWORD=2; _swimlane swimlane --ke record; echo ${COMPREPLY[@]}") == "summary\n--keep\n"
    assert (usr / "share/swimlane/schema/info.json").exists()
