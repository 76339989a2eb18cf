"""Plots a table from --stats: python3 plot.py stats.csv stats.png COLUMN...

Of an ensemble it shows the mean over the seeds, with a line for each combination of the swept values.
"""

import csv
import sys
from collections import defaultdict
from statistics import fmean

from matplotlib.figure import Figure

if len(sys.argv) < 4:
    sys.exit(__doc__)
table, picture, *columns = sys.argv[1:]

curves = defaultdict(lambda: defaultdict(list))
with open(table, newline="", encoding="utf-8") as file:
    rows = csv.DictReader(file)
    names = rows.fieldnames
    for column in set(columns) - set(names):
        sys.exit(f"{table} has no column {column}: choose from {', '.join(names)}")
    swept = names[1:names.index("step")]
    for row in rows:
        for column in columns:
            label = ", ".join([column] + [f"{name} = {row[name]}" for name in swept])
            curves[label][int(row["step"])].append(float(row[column] or "nan"))

figure = Figure(figsize=(8, 4.5), layout="constrained")
axes = figure.subplots()
for label, steps in curves.items():
    axes.plot(list(steps), [fmean(values) for values in steps.values()], label=label)
axes.set_xlabel("step")
axes.legend()
figure.savefig(picture, dpi=100)
