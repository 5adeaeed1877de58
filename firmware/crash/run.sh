#!/bin/sh
# Lets the crash firmware run into its fault, dumps the machine's memory, and reads the dump. Run
# from the top of the checkout by `make demo-crash`. Its files go to the folder given, or to build.
set -eu
swimlane=${SWIMLANE:-build/swimlane}
crash=${1:-build}/crash

show() {
    printf '\n$ swimlane %s\n' "$*"
    "$swimlane" "$@"
}

rm -f "$crash.core" "$crash.console"
# QEMU's monitor takes its orders once the console tells of the fault.
{
    for _ in $(seq 1200); do
        grep -qs 'hard fault' "$crash.console" && break
        sleep 0.1
    done
    printf 'dump-guest-memory "%s"\nquit\n' "$crash.core"
} | qemu-system-arm -M mps2-an385 -accel tcg -nic none -display none -monitor stdio \
    -serial "file:$crash.console" -kernel build/firmware/cortex_m/crash.elf >/dev/null
cat "$crash.console"
show export "$crash.core" -o "$crash.pftrace" --force
show export "$crash.core" -o "$crash.svg" --force --from -100us
printf '\nOpen %s at https://ui.perfetto.dev, or %s in a browser.\n' "$crash.pftrace" "$crash.svg"
show status "$crash.core"
