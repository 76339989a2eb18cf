#!/usr/bin/env bash
# Gives each flag of its help to the template's program, which is $1, in the present folder.
set -euo pipefail
trap 'echo "Failed on line $LINENO" >&2' ERR
program=$1
tests=$(dirname "${BASH_SOURCE[0]}")/..

outbreak() { echo " $* " >>flags.txt && "$program" "$@"; }
hash_of() { outbreak --json "$@" | grep -o '"hash":"[0-9a-f]*"'; }

outbreak --help >help.txt
grep -q 'contagion *0.2' help.txt
start=(--entities 2000 --seed 4 --set contagion=0.5)
whole=$(hash_of "${start[@]}" --steps 20)
[[ $(hash_of --entities 2000 --seed 4 --steps 20) != "$whole" ]]
simd=$(outbreak --steps 0 | awk '$1 == "simd" { print $2 }')
[[ $(hash_of "${start[@]}" --steps 20 --threads 3 --grain 2 --partitioner static --no-fusion --simd "$simd") == "$whole" ]]

outbreak "${start[@]}" --steps 10 --save saved.shoal --save-every 4 --stats stats.csv --trajectory run.xyz --trajectory-every 5
[[ $(hash_of --resume saved.shoal --steps 10 --stats stats.csv --trajectory run.xyz) == "$whole" ]]
[[ $(wc -l <stats.csv) == 22 && $(grep -c Step= run.xyz) == 5 ]]

outbreak "${start[@]}" --steps 0 --export start.csv
[[ $(outbreak --input start.csv --seed 4 --set contagion=0.5 --steps 20 | grep Recovered) == \
   "$(outbreak "${start[@]}" --steps 20 | grep Recovered)" ]]

outbreak "${start[@]}" --steps 3 --profile --explain --dot graph.dot --trace trace.json --picture last.png --export last.vtkhdf >report.txt
for expected in report.txt:'ms per step' graph.dot:recover trace.json:wander last.png:PNG last.vtkhdf:HDF; do
    grep -q "${expected#*:}" "${expected%%:*}"
done

[[ $(hash_of "${start[@]}" --steps 20 --tiles 3,2 --threads 1) == $(hash_of "${start[@]}" --steps 20 --tiles 3,2 --no-balance) ]]

outbreak "${start[@]}" --steps 20 --json --serve 0 --paused >watched.json 2>address.txt &
until address=$(grep -o 'http://.*' address.txt); do kill -0 $! && sleep 0.1 || exit 1; done
PYTHONPATH=$tests/viewer python3 -B -c 'import sys, watching; watching.Client(sys.argv[1]).post("run")' "$address"
wait $!
grep -q "$whole" watched.json

outbreak --entities 500 --steps 4 --seeds 1..3 --sweep duration=2,9 --stats sweep.csv
[[ $(wc -l <sweep.csv) == 31 ]]
# No system takes Recovered, and nobody has it at the start.
printf 'x,y,Recovered\n1,2,1\n' >recovered.csv
outbreak --input recovered.csv --steps 1 | grep 'Recovered *1'
outbreak tune --entities 500 --steps 1 | grep best

for flag in $(grep -oE '^ +(-h, ?)?--[a-z-]+' help.txt | grep -oE -- '--[a-z-]+'); do
    grep -q -- " $flag " flags.txt || { echo "$flag was not tried" && exit 1; }
done

plotted=$("$tests/support/python.sh" matplotlib "$tests/../tools/template/plot.py" sweep.csv plot.png Infected)
[[ $plotted == Skipped* ]] || grep -q PNG plot.png
