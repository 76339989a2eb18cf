"""ASE reads each scenario's trajectory, and can follow an entity through it by its id."""

import csv
import os
import subprocess
import sys
import tempfile
import time

import ase.io
import numpy as np

SHOAL = os.path.abspath(sys.argv[1])


def frames_of(scenario, *flags):
    subprocess.run([SHOAL, "run", scenario, *flags, "--trajectory", "frames.xyz", "--trajectory-every", "1",
                    "--stats", "stats.csv"], check=True, stdout=subprocess.DEVNULL)
    return ase.io.read("frames.xyz", index=":")


def check_ids(frames, longest_move):
    """An id that passed to another entity would jump, change its kind, or come back after its death."""
    dead = set()
    for before, after in zip(frames, frames[1:]):
        old_ids, ids = before.arrays["id"], after.arrays["id"]
        assert ids[0] >= 0 and np.all(np.diff(ids) > 0), "the ids are not in order"
        assert dead.isdisjoint(ids), "an id came back"
        dead |= set(old_ids) - set(ids)
        _, old_rows, rows = np.intersect1d(old_ids, ids, return_indices=True)
        assert len(rows) > 0.8 * len(ids), "the ids changed"
        assert list(before.arrays["kind"][old_rows]) == list(after.arrays["kind"][rows]), "an id changed its kind"
        moves = after.positions[rows] - before.positions[old_rows]
        sides = np.where(after.pbc, after.cell.lengths(), 1e30)
        assert np.abs(moves - sides * np.round(moves / sides)).max() < longest_move, "an id jumped"
    return dead


with tempfile.TemporaryDirectory() as folder:
    os.chdir(folder)
    # The steps are enough for rows to be sorted, and for slots to be used again. Bags and ships do jump.
    for scenario, steps, longest_move, kinds in [("swarm", 5, 0.2, {"Body"}), ("particles", 5, 0.1, {"Ar"}),
                                                 ("flock", 55, 0.06, {"Boid"}), ("dambreak", 5, 0.1, {"Water"}),
                                                 ("grains", 5, 0.1, {"Grain"}),
                                                 ("predators", 120, 0.13, {"Prey", "Hunter"}),
                                                 ("schelling", 3, np.inf, {"Blue", "Orange"}),
                                                 ("soma", 3, 0.11, {"Red", "Blue"}),
                                                 ("station", 10, np.inf, {"Grid", "Player", "Item", "Light"}),
                                                 ("fleet", 10, np.inf, {"Planet", "Ship"})]:
        print(scenario, flush=True)
        frames = frames_of(scenario, "--entities", "500", "--steps", str(steps))
        assert [frame.info["Step"] for frame in frames] == list(range(steps + 1))
        assert set(frames[0].arrays["kind"]) == kinds
        dead = check_ids(frames, longest_move)
        assert bool(dead) == (scenario == "predators")
        if dead:
            with open("stats.csv") as stats:
                hunters = [int(row["hunters"]) for row in csv.DictReader(stats)]
            assert [list(frame.arrays["kind"]).count("Hunter") for frame in frames] == hunters

    with open("mixed.xyz", "w") as mixed:
        mixed.write('3\nLattice="9 0 0 0 9 0 0 0 9"\nKr 7 7 7\nBead 1 1 1\nNe 4 4 4\n')
    last = frames_of("particles", "--input", "mixed.xyz", "--steps", "2")[-1]
    assert last.get_chemical_symbols() == ["Kr", "X", "Ne"] and list(last.arrays["kind"]) == ["Kr", "Bead", "Ne"]

    # Nearly all of this run's time goes on writing, so a kill comes in the middle of a frame.
    for delay in [0, 0.013, 0.029]:
        killed = subprocess.Popen([SHOAL, "run", "swarm", "--entities", "20000", "--steps", "100000",
                                   "--trajectory", f"killed{delay}.xyz", "--trajectory-every", "1"])
        while not os.path.exists(f"killed{delay}.xyz"):
            assert killed.poll() is None
            time.sleep(0.001)
        time.sleep(delay)
        killed.kill()
        killed.wait()
        assert len(ase.io.read(f"killed{delay}.xyz", index=-1)) == 20000
