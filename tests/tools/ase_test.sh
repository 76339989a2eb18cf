#!/usr/bin/env bash
# Runs ase_test.py in a Python that has ASE. Debian's package serves only Debian's Python, which may not come first.
for python in python3 /usr/bin/python3; do
    if "$python" -c 'import ase' 2>/dev/null; then
        exec "$python" "${BASH_SOURCE[0]%.sh}.py" "$1"
    fi
done
echo "Skipped, since no Python has ASE"
