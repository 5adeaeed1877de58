#!/bin/sh
# `make demo-opencl`: real kernels on the CPU's OpenCL runtime, and what Swimlane makes of them.
set -eu
build=$(realpath "$(dirname "$0")/../../build")
mkdir -p "$build/demo-opencl"
cd "$build/demo-opencl"
export POCL_MAX_PTHREAD_COUNT=4 POCL_PTHREAD_MIN_THREADS=4

echo "A tiled matrix product, and a persistent kernel with a work queue:"
"$build/gpu/opencl" kernels.swl n=256 multiply items=5000 work_queue >/dev/null
"$build/swimlane" summary kernels.swl
"$build/swimlane" export kernels.swl -o kernels.pftrace --force

echo
echo "Four blocks, of which block 2 was given ten times the tasks:"
"$build/gpu/opencl" uneven.swl blocks=4 tasks=20 odd=2 odd_tasks=200 markers=400 ticks=2000000 spin >/dev/null
"$build/swimlane" summary uneven.swl

echo
echo "Open $PWD/kernels.pftrace at https://ui.perfetto.dev"
