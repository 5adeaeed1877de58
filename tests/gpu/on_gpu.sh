#!/bin/sh
# `make test-gpu`, once the programs that need nvcc alone are built. Every part runs, whatever fails.
cd "$(dirname "$0")/../.." || exit
status=0

build/gpu/cuda-alone
case $? in
0) ;;
77) echo "test-gpu skipped: there is no GPU" && exit ;;
*) status=1 ;;
esac
build/gpu/cuda-speed || status=1

# Where the libraries are missing this fails, and leaves a kit from elsewhere as it is.
"$MAKE" -s -j"$(nproc)" gpu-kit >build/gpu/kit.log 2>&1
if [ ! -e build/gpu-kit/swimlane ]; then
    echo "The checks of whole captures are skipped: libswimlane does not build here (build/gpu/kit.log)."
    echo "Run 'make setup', or run 'make gpu-kit' on another machine and bring build/gpu-kit along."
    exit $status
fi
"$MAKE" -s -j"$(nproc)" build/gpu/cuda build/gpu/cuda-newest &&
    LD_LIBRARY_PATH="$PWD/build/gpu-kit${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}" \
        python3 -B tests/gpu/checks.py build/gpu/cuda build/gpu-kit/swimlane || status=1
exit $status
