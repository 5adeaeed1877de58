#!/bin/sh
# Records the demo firmware and shows the result. Run from the top of the checkout by `make demo`,
# which builds what it needs. Its files go to the folder given, or else to build.
set -eu
swimlane=${SWIMLANE:-build/swimlane}
demo=${1:-build}/demo
boot="firmware/boards/boot.sh aarch64 build/firmware/aarch64/demo.elf '$demo.mem'"

rm -f "$demo.mem"
# With --block, a core whose ring is full waits for the runner, so a busy host loses nothing.
"$swimlane" record -d "shm:$demo.mem" -o "$demo.swl" --force --block -- build/demo_job "$boot"
rm -f "$demo.mem"
"$swimlane" export "$demo.swl" -o "$demo.html" --force
"$swimlane" export "$demo.swl" -o "$demo.pftrace" --force
echo
"$swimlane" summary "$demo.swl" | sed -n '/^  See: /q; /^$/q; p'
printf '\nOpen %s in a browser.\n' "$demo.html"
