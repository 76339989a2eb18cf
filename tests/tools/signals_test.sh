#!/usr/bin/env bash
# What only a real process shows: Ctrl-C, a kill at any moment, pipes, and the system's limits.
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

# Each kill may come in a step, a frame, a save, or the repair of the files after the kill before it.
files() { echo --stats "$1.csv" --trajectory "$1.xyz"; }
"$shoal" run predators --entities 2000 --steps 1 $(files broken) --trajectory-every 2 --save broken.shoal >/dev/null
for delay in 0.004 0.008 0.012 0.016 0.02 0.03 0.05 0.08 0.13 0.21; do
    "$shoal" run predators --resume broken.shoal "${forever[@]}" $(files broken) --save broken.shoal --save-every 7 &
    sleep $delay
    kill -KILL $!
    wait $! 2>/dev/null && status=0 || status=$?
    ((status == 137)) || fail "a resumed run ended by itself, with the status $status"
done
steps=$("$shoal" run predators --resume broken.shoal --steps 3 $(files broken) --json | value_of total_steps)
"$shoal" run predators --entities 2000 --steps "$steps" $(files whole) --trajectory-every 2 >/dev/null
cmp broken.xyz whole.xyz
cmp <(cut -d, -f1,3- broken.csv) <(cut -d, -f1,3- whole.csv)

# Nearly all of this run's time goes to frames of 5 MB.
for delay in 0.02 0.05 0.07 0.11 0.13 0.17; do
    "$shoal" run swarm --entities 40000 "${forever[@]}" --trajectory frames.csv --trajectory-every 1 &
    wait_for frames.csv
    sleep $delay
    kill -KILL $!
    wait $! 2>/dev/null || true
    (($(wc -l <frames.csv) % 40000 == 1)) && [[ -z $(tail -c1 frames.csv) ]] || fail "a kill has torn a CSV trajectory"
    rm frames.csv
done
"$shoal" run swarm --entities 40000 --steps 2 --trajectory frames.csv --trajectory-every 1 >/dev/null
[[ $(ls -A | grep -c frames) == 1 && $(wc -l <frames.csv) == 120001 ]] || fail "a run has left: $(ls -A | grep frames)"

"$shoal" run swarm --entities 9 "${forever[@]}" --stats busy.csv >/dev/null &
wait_for busy.csv
errors=$("$shoal" run swarm --entities 9 --stats busy.csv 2>&1) && fail "two runs wrote one file"
[[ $errors == *"another run is writing it"* ]] || fail "a file in use gave: $errors"
kill $!
wait $! 2>/dev/null || true

# A stream starts at the resumed step, shares a redirected output with the summary, and may lose its reader.
"$shoal" run swarm --entities 9 --steps 4 --save piped.shoal --stats /dev/stdout | cat >/dev/null
echo before >redirected
"$shoal" run swarm --resume piped.shoal --steps 2 --stats /dev/stdout --json >>redirected
[[ $(cut -c1-2 redirected | tr -d '\n') == 'best4,5,6,{"' ]] || fail "standard output held: $(cat redirected)"
"$shoal" run swarm --resume piped.shoal "${forever[@]}" --save piped.shoal --stats /dev/stdout 2>errors | head -1 >/dev/null || true
[[ $(cat errors) == *"Broken pipe"*"and saved piped.shoal"* ]] || fail "a closed pipe gave: $(cat errors)"

cp stopped.shoal kept.shoal
errors=$(ulimit -f 100 && "$shoal" run swarm --entities 50000 --steps 2 --save kept.shoal --save-every 1 2>&1) && fail "it saved"
[[ $errors == *"the run goes on from step 1"* ]] || fail "a failed checkpoint gave: $errors"
cmp stopped.shoal kept.shoal

errors=$(ulimit -f 100 && "$shoal" run swarm --entities 200 "${forever[@]}" --save cut.shoal --trajectory cut.xyz 2>&1) && fail "it fitted"
[[ $errors == *"and saved cut.shoal"* ]] || fail "a trajectory that outgrew its room gave: $errors"
(($(wc -l <cut.xyz) % 202 == 0)) || fail "the trajectory ends in a part of a frame"
steps=$("$shoal" run swarm --resume cut.shoal --trajectory cut.xyz --json | value_of total_steps)
"$shoal" run swarm --entities 200 --steps "$steps" --trajectory uncut.xyz >/dev/null
cmp cut.xyz uncut.xyz

{ echo x,y && seq -f %g,0 300; } >points.csv
echo old | tee pairs.csv picture.png >graph.dot
(ulimit -f 20 && "$shoal" pairs points.csv --radius 300 --out pairs.csv) 2>/dev/null && fail "the pairs fitted"
(ulimit -f 20 && "$shoal" run swarm --entities 5000 --steps 1 --dot graph.dot --picture picture.png) 2>/dev/null && fail "it fitted"
[[ $(cat pairs.csv picture.png graph.dot) == $'old\nold\nold' ]] || fail "a command that failed changed an old file"

errors=$(SHOAL_SIMD=avx3 "$shoal" run swarm 2>&1) && fail "a wrong SHOAL_SIMD was passed over"
[[ $errors == *SHOAL_SIMD*avx3* ]] || fail "a wrong SHOAL_SIMD gave: $errors"

# A sanitizer can't start with so little address space.
if (ulimit -v 1000000 && "$shoal" --version) &>/dev/null; then
    errors=$(ulimit -v 1000000 && "$shoal" run swarm --entities 20000000 2>&1) && fail "it fitted"
    [[ $errors == *"of memory"* ]] || fail "too little memory gave: $errors"
fi
