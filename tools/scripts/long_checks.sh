# Checks that are too slow, or need too much, for every test run. Sourced by tools/dev.

fail() {
    echo "$1" >&2
    exit 1
}

# Each emulated processor must choose its own instruction set, and meet no instruction that it lacks.
check_old_cpus() {
    install_missing qemu-user
    build release shoal-cli
    local cpu scenario result
    for cpu in qemu64:sse2 Nehalem:sse2 SandyBridge:sse2 Haswell:avx2; do
        for scenario in swarm particles particles-float dambreak grains flock predators schelling wolfsheep soma station fleet; do
            result=$(qemu-x86_64 -cpu "${cpu%:*}" "$root/build/release/bin/shoal" run $scenario --entities 2000 --steps 12 --json \
                     2> >(grep -v "TCG doesn't support" >&2))
            echo "${cpu%:*} $scenario $result"
            [[ $result == *"\"simd\":\"${cpu#*:}\""* ]] || fail "It should have chosen ${cpu#*:}."
        done
    done
}

# What breaks a parser is written to tests/fuzz/found, where the tests replay it.
fuzz() {
    install_missing clang-19 libclang-rt-19-dev
    build fuzz shoal-fuzzer
    local parser parsers=("${@:2}")
    ((${#parsers[@]} > 0)) || parsers=(snapshot delta xyz csv table edges file query)
    for parser in "${parsers[@]}"; do
        mkdir -p "$root/build/fuzz/corpus/$parser"
        FUZZ_TARGET=$parser "$root/build/fuzz/bin/shoal-fuzzer" "$root/build/fuzz/corpus/$parser" -max_total_time="${1:-60}" \
            -timeout=10 -verbosity=0 -print_final_stats=1 -artifact_prefix="$root/tests/fuzz/found/$parser-"
    done
}

peak_kibibytes() { /usr/bin/time --format %M "$root/build/release/bin/shoal" run "$@" 2>&1 >/dev/null; }

soak() {
    install_missing time
    build release shoal-cli
    local large short long
    large=$(peak_kibibytes swarm --entities 100000000 --steps 5)
    short=$(peak_kibibytes predators --entities 5000 --steps 10000)
    long=$(peak_kibibytes predators --entities 5000 --steps 100000)
    echo "Peak KiB: $large for 100 million of swarm, $short after 10,000 steps of predators, $long after 100,000."
    ((large <= 8 * 1024 * 1024)) || fail "swarm takes more than 8 GiB."
    ((long * 10 <= short * 11)) || fail "predators grows by more than a tenth."
}
