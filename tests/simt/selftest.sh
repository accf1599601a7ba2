#!/bin/sh
# Tests the SIMT executor: correct programs pass, and each planted fault is caught for its reason.
# Runs from the top of the build tree.
set -eu

sources=$(cd "$(dirname "$0")/selftest" && pwd)
nvcc=$PWD/tests/simt/nvcc
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"
unset GENNC_SIMT_SEED GENNC_SIMT_RACES GENNC_SIMT_MEMORY

fails_with() {
    pattern=$1
    shift
    if ASAN_OPTIONS=symbolize=0 "$@" >log 2>&1 || ! grep -q "$pattern" log; then
        cat log
        echo "FAIL: '$*' should fail with '$pattern'"
        exit 1
    fi
}

for source in correct.cu faults.cu api.c; do
    name=${source%.*}
    "$nvcc" -O3 -std=c++17 -arch=sm_90 -ftz=true -fmad=false -lineinfo -Xcompiler -Wall,-fPIC \
        -c "$sources/$source" -o "$name.o"
    "$nvcc" "$name.o" -o "$name" -lm
done
fails_with 'unsupported argument: -G' "$nvcc" -G -c "$sources/api.c"

./correct >log
grep -q 'hello from the device' log
GENNC_SIMT_SEED=2 GENNC_SIMT_RACES=1 ./correct

# The same again with everything, main included, in a shared library.
"$nvcc" -shared correct.o -o libcorrect.so
"$nvcc" -L . -lcorrect -Xlinker -rpath,"$scratch" -o from_library
GENNC_SIMT_SEED=3 ./from_library

GENNC_SIMT_MEMORY=1000 ./api
fails_with 'driver is missing' env GENNC_SIMT_NO_DRIVER=1 ./api
fails_with 'no device' env GENNC_SIMT_NO_DEVICE=1 ./api
fails_with 'must be a whole number' env GENNC_SIMT_MEMORY=1G ./api

./faults none
fails_with 'data race' env GENNC_SIMT_RACES=1 ./faults missing_atomic
fails_with 'data race' env GENNC_SIMT_RACES=1 ./faults missing_atomic_between_blocks
while read -r fault pattern; do
    fails_with "$pattern" ./faults "$fault"
done <<'END'
missing_barrier                wrong result
missing_barrier_after_shuffle  wrong result
block_order                    wrong result
source_outside_mask            wrong result
uninitialised_shared           wrong result
uninitialised_global           wrong result
caller_not_in_mask             caller is not in mask 0x0000ffff
exited_lane                    names lane 5, which has exited
partial_warp                   names lane 16, which does not exist
different_collectives          waits at a different collective
bad_width                      width 3 is not a power of two
two_barriers                   divergent __syncthreads: reached
skipped_barrier                divergent __syncthreads: thread 9 has exited
skipped_grid_sync              only 128 of 192 threads reached a grid sync
not_cooperative                grid sync outside a cooperative launch
past_the_end                   AddressSanitizer: use-after-poison
atomic_before_the_start        AddressSanitizer
use_after_free                 AddressSanitizer: use-after-poison
past_shared                    AddressSanitizer: global-buffer-overflow
host_dereference               host code touches device memory
host_library_call              AddressSanitizer: SEGV
host_pointer                   device code touches .* host memory
END
