#!/usr/bin/env bash
# What only a real process shows: Ctrl-C, a kill in the middle of a save, and the system's limits.
set -euo pipefail
shoal=$1
cd "$(mktemp -d)"
trap 'kill -KILL $(jobs -p) 2>/dev/null || true; rm -r "$PWD"' EXIT

fail() { echo "$1" >&2 && exit 1; }
value_of() { sed -E 's/.*"'"$1"'":"?([0-9a-z]+).*/\1/'; }
wait_for() { until [[ -s $1 ]]; do kill -0 $! && sleep 0.02; done; }
forever=(--steps 1000000000000)

"$shoal" run predators --entities 500 "${forever[@]}" --stats stats.csv --save stopped.shoal --json >stopped.json &
wait_for stats.csv
kill -INT $! && kill -INT $! 2>/dev/null || true
wait $! && status=0 || status=$?
((status == 130)) || fail "Ctrl-C gave the status $status"
steps=$(value_of steps <stopped.json)
resumed=$("$shoal" run predators --resume stopped.shoal --steps 5 --json | value_of hash)
unbroken=$("$shoal" run predators --entities 500 --steps $((steps + 5)) --json | value_of hash)
[[ $resumed == "$unbroken" ]] || fail "the run that was interrupted after $steps steps ends on another hash"

# Nearly all of this run's time goes to saving.
for delay in 0.01 0.03 0.07 0.13; do
    rm -f killed.shoal
    "$shoal" run swarm --entities 50000 "${forever[@]}" --save killed.shoal --save-every 1 &
    wait_for killed.shoal
    sleep $delay
    kill -KILL $!
    wait $! 2>/dev/null || true
    "$shoal" inspect killed.shoal >/dev/null
done

cp stopped.shoal kept.shoal
errors=$(ulimit -f 100 && "$shoal" run swarm --entities 50000 --steps 2 --save kept.shoal --save-every 1 2>&1) && fail "it saved"
[[ $errors == *"the run goes on from step 1"* ]] || fail "a failed checkpoint gave: $errors"
cmp stopped.shoal kept.shoal

errors=$(ulimit -f 100 && "$shoal" run swarm --entities 200 "${forever[@]}" --save cut.shoal --trajectory cut.xyz 2>&1) && fail "it fitted"
[[ $errors == *"and saved cut.shoal"* ]] || fail "a trajectory that outgrew its room gave: $errors"
(($(wc -l <cut.xyz) % 202 == 0)) || fail "the trajectory ends in a part of a frame"
"$shoal" run swarm --resume cut.shoal --trajectory cut.xyz >/dev/null

errors=$(SHOAL_SIMD=avx3 "$shoal" run swarm 2>&1) && fail "a wrong SHOAL_SIMD was passed over"
[[ $errors == *SHOAL_SIMD*avx3* ]] || fail "a wrong SHOAL_SIMD gave: $errors"

# A sanitizer can't start with so little address space.
if (ulimit -v 1000000 && "$shoal" --version) &>/dev/null; then
    errors=$(ulimit -v 1000000 && "$shoal" run swarm --entities 20000000 2>&1) && fail "it fitted"
    [[ $errors == *"of memory"* ]] || fail "too little memory gave: $errors"
fi
