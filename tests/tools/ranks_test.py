"""The command on real MPI ranks, all on this machine. Arguments: the command, mpirun, and the folder of data."""

import concurrent.futures
import csv
import json
import math
import os
import pathlib
import re
import signal
import subprocess
import sys
import tempfile
import time
import traceback

sys.path.append(str(pathlib.Path(__file__).parents[1] / "support"))
from mpi_settings import MPI_SETTINGS

SHOAL, MPIRUN, DATA = os.path.abspath(sys.argv[1]), sys.argv[2], pathlib.Path(sys.argv[3]).resolve()

# Only a hang takes this long.
PATIENCE = 600

# Enough steps for entities to change tiles, for lists to be rebuilt, and for grains to touch.
SCENARIOS = {"flock": ("4,3", 60), "predators": ("3,3", 60), "particles": ("2,2,2", 40), "dambreak": ("12,2", 120),
             "grains": ("2,2,2", 300), "soma": ("2,2,2", 30)}


def on(ranks, *flags):
    """What follows mpirun, or with no ranks a plain command."""
    return (["-n", str(ranks)] if ranks else []) + [SHOAL, "run", *map(str, flags)]


def start(folder, words):
    # Launchers that start at once must not share a folder for their sessions.
    return subprocess.Popen(words if words[0] == SHOAL else [MPIRUN, *words], cwd=folder, text=True,
                            env={**os.environ, **MPI_SETTINGS, "TMPDIR": str(folder)},
                            stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, stderr=subprocess.PIPE)


def finish(process):
    try:
        return process.communicate(timeout=PATIENCE)
    except subprocess.TimeoutExpired:
        process.terminate()
        raise


def output(folder, words):
    process = start(folder, words)
    out, errors = finish(process)
    assert process.returncode == 0, f"{words} gave {process.returncode}: {errors}"
    return out


def run(folder, ranks, *flags):
    result = json.loads(output(folder, on(ranks, *flags, "--json")))
    assert result["ranks"] == max(ranks, 1), result
    return result


def refusal(folder, words):
    """The one message of a command that must fail."""
    process = start(folder, words)
    out, errors = finish(process)
    messages = [line for line in errors.splitlines() if line.startswith("shoal: ")]
    assert process.returncode == 1 and len(messages) == 1 and "hash" not in out, f"{words}: {out}{errors}"
    return messages[0]


def expect(found, wanted):
    assert found == wanted, f"{found!r:.500} is not {wanted!r:.500}"


def expect_in(part, message):
    assert part in message, f"{message!r} lacks {part!r}"


def one_hash(folder, scenario):
    tiles, steps = SCENARIOS[scenario]
    model = [scenario, "--entities", 3000, "--tiles", tiles]
    wanted = run(folder, 0, *model, "--steps", steps, "--threads", 1)["hash"]
    for ranks, *flags in [(1, "--threads", 3), (2, "--threads", 2, "--no-balance"), (3, "--threads", 1),
                          (7, "--threads", 1)]:
        expect(run(folder, ranks, *model, "--steps", steps, *flags)["hash"], wanted)
    first = steps // 2 + 1
    assert run(folder, 3, *model, "--steps", first, "--threads", 1, "--save", "half")["hash"] != wanted
    for ranks in [2, 0]:
        expect(run(folder, ranks, scenario, "--resume", "half", "--steps", steps - first)["hash"], wanted)


def balance(folder):
    """The water starts in four tiles, and nearly all of it flows to the second rank's."""
    model = ["dambreak", "--entities", 8000, "--tiles", "24,1", "--steps", 1500, "--threads", 1, "--profile"]
    moved, kept = run(folder, 2, *model), run(folder, 2, *model, "--no-balance")
    assert sum(load["tiles_gained"] for load in moved["rank_loads"]) > 0, moved["rank_loads"]
    expect([load["tiles_gained"] for load in kept["rank_loads"]], [0, 0])
    expect(sum(load["entities"] for load in moved["rank_loads"]), 8000)
    expect(moved["hash"], kept["hash"])


def has_data(path):
    if not path.exists():
        print(f"Left out, since there is no {path}")
    return path.exists()


def nist(folder):
    # From a double-precision full scan; they round to NIST's five digits.
    for name, cutoff, ranks, tiles, pairs, energy, virial in [
            ("lj-1.xyz", 3, 7, "2,2,2", 35677, -4351.540195, -568.6654653),
            ("lj-1.xyz", 4, 3, "2,2", 85488, -4467.495725, -1263.883372),
            ("lj-2.xyz", 3, 2, "2,2,2", 5038, -690.0040452, -568.4573407),
            ("lj-4.xyz", 3, 3, "2,2", 129, -16.79032130, -46.24919675)]:
        if has_data(path := DATA / "nist-lj" / name):
            result = run(folder, ranks, "particles", "--input", path, "--cutoff", cutoff, "--steps", 0,
                         "--tiles", tiles)
            expect(result["pairs"], pairs)
            assert math.isclose(result["pair_energy"], energy, rel_tol=1e-9), result
            assert math.isclose(result["virial"], virial, rel_tol=1e-9), result


def melt(folder):
    if has_data(path := DATA / "melt" / "melt.xyz"):
        result = run(folder, 3, "particles", "--input", path, "--steps", 100, "--tiles", "3,2,2", "--threads", 1)
        assert abs(result["temperature"] - 0.7574600) < 1e-7, result
        assert abs(result["pair_energy"] / 32000 + 5.7584998) < 1e-7, result


def same_files(folder, scenario):
    def files(ranks, steps, *flags):
        place = pathlib.Path(tempfile.mkdtemp(dir=folder))
        run(place, ranks, scenario, "--entities", 2000, "--steps", steps, "--threads", 1, *flags,
            "--export", "last.csv", "--picture", "last.png", "--stats", "stats.csv",
            "--trajectory", "frames.xyz", "--trajectory-every", 5)
        with open(place / "stats.csv") as stats:
            rows = [{name: text for name, text in row.items() if name != "seconds"} for row in csv.DictReader(stats)]
        expect(len(rows), steps + 1)
        return [(place / name).read_bytes() for name in ["last.csv", "last.png", "frames.xyz"]] + [rows]

    tiles = ["--tiles", SCENARIOS[scenario][0]]
    wanted = files(0, 20, *tiles)
    for ranks in [2, 5]:
        expect(files(ranks, 20, *tiles), wanted)

    # One world has another hash, and adds up in another order.
    (*tiled, frame, (row,)), (*whole, whole_frame, (whole_row,)) = files(3, 0, *tiles), files(0, 0)
    expect(tiled, whole)
    expect(re.sub(rb"Hash=\w+", b"", frame), re.sub(rb"Hash=\w+", b"", whole_frame))
    expect(list(row), list(whole_row))
    assert all(math.isclose(float(row[name]), float(whole_row[name]), rel_tol=1e-12) for name in row), (row, whole_row)


def same_grids(folder):
    def files(ranks, *flags):
        place = pathlib.Path(tempfile.mkdtemp(dir=folder))
        run(place, ranks, "soma", "--entities", 5000, "--steps", 1, *flags, "--export", "last.vtkhdf")
        return [path.read_bytes() for path in sorted(place.glob("last.*.vtkhdf"))]

    wanted = files(0)
    expect(len(wanted), 2)
    assert files(3, "--tiles", "2,2,2") == wanted


def shared_input(folder, name):
    """With the rows that each rank has fixed, its memory must be too."""
    def peak(ranks):
        model = ["particles", "--steps", 0, "--threads", 1, "--tiles", f"{ranks},2"]
        made = run(folder, 0, *model, "--entities", 40000 * ranks, "--export", name)
        read = run(folder, ranks, *model, "--input", name, "--profile")
        expect(read["pairs"], made["pairs"])
        # The allocator may be slow to give memory back on one rank, whereas the whole file would be on all.
        return min(load["peak_memory"] for load in read["rank_loads"])

    few, many = peak(2), peak(6)
    assert many < 1.35 * few, (few, many)


def bad_atoms(folder):
    """The faults lie beyond the first batch of atoms."""
    atoms = "".join(f"Ar {i % 30} {i // 30 % 30} {i // 900}\n" for i in range(9000))
    for last, cause in [("Ar 29.9999 0 0", "atoms 1 and 9001"), ("Ar 1 one 1", "line 9003: column 3")]:
        (folder / "bad.xyz").write_text(f"9001\ncell: 30 30 30\n{atoms}{last}\n")
        expect_in(cause, refusal(folder, on(3, "particles", "--input", "bad.xyz")))


def chosen_grid(folder):
    model = ["flock", "--entities", 20000, "--steps", 3]
    wanted = run(folder, 0, *model, "--tiles", "auto")
    assert math.prod(wanted["tiles"]) > 1
    for ranks in [1, 3]:
        result = run(folder, ranks, *model)
        expect((result["tiles"], result["hash"]), (wanted["tiles"], wanted["hash"]))


def ensemble(folder):
    model = ["particles", "--entities", 500, "--steps", 5, "--seeds", "1..7", "--sweep", "dt=0.002,0.004"]
    wanted = run(folder, 0, *model, "--stats", "alone.csv")["runs"]
    expect(len({result["hash"] for result in wanted}), 14)
    expect(run(folder, 3, *model, "--stats", "ranks.csv")["runs"], wanted)
    expect((folder / "ranks.csv").read_text(), (folder / "alone.csv").read_text())


def different_flags(folder):
    model = ["particles", "--entities", 500, "--steps", 2]
    for flags in [["--set", "dt=0.001"], ["--seed", 2], ["--tiles", "2,1"]]:
        expect_in("the ranks differ", refusal(folder, [*on(2, *model), ":", *on(1, *model, *flags)]))


def different_flags_in_ensemble(folder):
    """Its runs share no world, in which a difference would show."""
    model = ["particles", "--steps", 2, "--sweep", "dt=0.002,0.004"]
    for flags in [["--seed", 2], ["--entities", 500], ["--tiles", "2,1"], ["--stats", "table.csv"]]:
        expect_in("the ranks differ", refusal(folder, [*on(1, *model, *flags), ":", *on(1, *model)]))


def error_on_one_rank(folder):
    """The last rank works in another folder, as if its machine lacked the shared disk."""
    def apart(*flags):
        return refusal(folder, [*on(2, *flags), ":", "-wdir", str(folder / "apart"), *on(1, *flags)])

    (folder / "apart").mkdir()
    run(folder, 0, "flock", "--entities", 2000, "--steps", 1, "--tiles", "3,2", "--export", "boids.csv",
        "--save", "saved")
    message = apart("flock", "--input", "boids.csv")
    expect_in("on rank 2", message)
    expect_in("boids.csv", message)
    expect_in("on rank 2", apart("flock", "--resume", "saved"))
    before = (folder / "saved").read_bytes()
    expect_in("on rank 2", apart("flock", "--entities", 2000, "--steps", 2, "--save", "saved"))
    expect((folder / "saved").read_bytes(), before)
    expect_in("blew up in step 1", refusal(folder, on(3, "particles", "--entities", 2000, "--dt", 10)))


def killed_rank(folder, victim):
    """Nearly all of this run's time goes on saving, so the kill comes in the middle of a checkpoint."""
    model = ["predators", "--entities", 5000, "--tiles", "3,2", "--threads", 1]
    words = []
    for rank in range(3):
        words += [":", "-n", "1", "sh", "-c", f'echo $$ > pid{rank}; exec "$@"', "sh",
                  *on(0, *model, "--steps", 10**9, "--save", "saved", "--save-every", 1)]
    job = start(folder, words[1:])
    try:
        deadline = time.monotonic() + PATIENCE
        while not (folder / "saved").exists():
            assert job.poll() is None and time.monotonic() < deadline
            time.sleep(0.01)
        time.sleep(0.1)
        os.kill(int((folder / f"pid{victim}").read_text()), signal.SIGKILL)
        finish(job)
    finally:
        job.terminate()
    assert job.returncode != 0
    resumed = run(folder, 2, "predators", "--resume", "saved", "--steps", 5, "--save", "saved")
    assert resumed["total_steps"] > 5
    expect(resumed["hash"], run(folder, 0, *model, "--steps", resumed["total_steps"])["hash"])


def damaged_checkpoint(folder):
    run(folder, 2, "flock", "--entities", 3000, "--steps", 2, "--tiles", "3,2", "--save", "whole")
    info = json.loads(output(folder, [SHOAL, "inspect", "whole", "--json"]))
    expect((info["tiles"], info["entities"]), ([3, 2, 1], 3000))
    assert re.search(r"^  tiles +3,2$", output(folder, [SHOAL, "inspect", "whole"]), re.MULTILINE)

    whole = (folder / "whole").read_bytes()

    def flipped(at):
        return whole[:at] + bytes([whole[at] ^ 1]) + whole[at + 1:]

    # Only the last rank reads the last tile.
    for name, content in [("short", whole[:-1]), ("head", flipped(100)), ("tile", flipped(len(whole) - 1000))]:
        (folder / name).write_bytes(content)
        for words in [on(3, "flock", "--resume", name), on(0, "flock", "--resume", name), [SHOAL, "inspect", name]]:
            expect_in("damaged", refusal(folder, words))


def passes(case):
    check, *arguments = case
    with tempfile.TemporaryDirectory() as folder:
        try:
            check(pathlib.Path(folder), *arguments)
            return True
        except Exception:
            print(f"FAILED: {check.__name__} {arguments}\n{traceback.format_exc()}", flush=True)
            return False


CASES = [(balance,), *((one_hash, scenario) for scenario in SCENARIOS), (nist,), (melt,),
         *((same_files, scenario) for scenario in ["predators", "particles", "soma"]), (same_grids,),
         (shared_input, "atoms.csv"), (shared_input, "atoms.xyz"), (bad_atoms,), (chosen_grid,), (ensemble,),
         (different_flags,), (different_flags_in_ensemble,), (error_on_one_rank,), (killed_rank, 0), (killed_rank, 2),
         (damaged_checkpoint,)]

# A launcher sleeps for most of a short run.
with concurrent.futures.ThreadPoolExecutor(3) as pool:
    passed = sum(pool.map(passes, CASES))
print(f"{passed} of {len(CASES)} cases passed")
sys.exit(passed != len(CASES))
