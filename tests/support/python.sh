#!/usr/bin/env bash
# python.sh MODULES ARGUMENTS... runs a Python that has these modules. Debian's packages serve only Debian's Python, which
# may not come first.
for python in python3 /usr/bin/python3; do
    if "$python" -c "import $1" 2>/dev/null; then
        exec "$python" "${@:2}"
    fi
done
echo "Skipped, since no Python has $1"
