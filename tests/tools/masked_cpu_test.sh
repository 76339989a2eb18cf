#!/usr/bin/env bash
# A virtual machine can mask any one feature of a processor. Each of x86-64-v3 must rule `avx2` out.
set -euo pipefail
shoal=$1

if [[ $(uname -m) != x86_64 ]] || ! command -v qemu-x86_64 >/dev/null || [[ $(nm -D "$shoal") == *__[at]san_init* ]]; then
    echo "Skipped, since it needs x86-64, qemu-x86_64 and a build with no sanitizer"
    exit
fi

expect() {
    local result
    result=$(qemu-x86_64 -cpu "$1" "$shoal" run swarm --entities 300 --steps 1 --threads 1 --json 2>/dev/null) || true
    [[ $result == *"\"simd\":\"$2\""* ]] || { echo "$1 should run $2, and gave: $result" >&2 && exit 1; }
}

expect Haswell avx2
# abm is LZCNT. The C library itself can't do without BMI1 or the parts of SSE once it has seen their successors.
for feature in abm movbe f16c fma bmi2 avx2 avx xsave popcnt cx16 lahf-lm; do
    expect "Haswell,-$feature" sse2
done
