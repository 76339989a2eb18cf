"""What the viewer's server says of a world, against that world's exported table or the harbour's formulas."""

import csv
import math
import random
import statistics

from watching import MARKUP, PATIENCE, WatchingTest, eventually, main


class Answers(WatchingTest):
    def table_of(self, *words):
        self.start(*words, "--export", "table.csv").communicate(timeout=PATIENCE)
        with open(self.folder / "table.csv", newline="") as file:
            return {int(row["entity"]): row for row in csv.DictReader(file)}

    def check_frames(self, program, flags, axes):
        rows = self.table_of(*self.shoal, *flags, "--steps", 8)
        run = self.watch(*program, *flags, "--paused")
        run.step(8)
        box = run.get("model")["box"]
        wrapped = lambda row, n: float(row["Position." + axes[n]]) % box[n] if box[n] else float(row["Position." + axes[n]])
        places = {id: [wrapped(row, n) for n in range(len(axes))] for id, row in rows.items()}

        everyone = run.frame(colour="Velocity")[1]
        self.assertEqual(everyone.keys(), rows.keys())
        for id, dot in everyone.items():
            self.assertLess(math.dist(dot.place[:len(axes)], places[id]), 1e-3)
            self.assertAlmostEqual(dot.shade, math.hypot(*(float(rows[id]["Velocity." + axis]) for axis in axes)), 4)

        sample = run.frame(dots=400)[1]
        self.assertLess(abs(len(sample) - 400), 80)
        thin = run.frame(dots=60)[1].keys()  # So few are found in another way.
        self.assertTrue(35 < len(thin) < 85 and thin < sample.keys())
        left = {id for id in thin if places[id][0] < 0.8 * box[0]}
        self.assertEqual(run.frame(dots=60, x0=0, x1=0.8 * box[0])[1].keys(), left)
        chance = random.Random(1)
        for _ in range(20):
            centre = chance.choice(list(places.values()))
            reach = 2 ** chance.uniform(-1, 4)
            bounded = chance.sample(range(len(axes)), chance.randint(1, len(axes)))
            region = {axes[n] + end: centre[n] + offset for n in bounded for end, offset in (("0", -reach), ("1", reach))}
            within = lambda slack: {id for id, at in places.items() if all(abs(at[n] - centre[n]) <= reach + slack for n in bounded)}
            header, dots, _ = run.frame(dots=400, **region)
            self.assertLessEqual(dots.keys(), within(1e-4))
            self.assertLessEqual(within(-1e-4) if header["share"] == 1 else within(-1e-4) & sample.keys(), dots.keys())
            self.assertTrue(min(130, len(within(-1e-4))) <= len(dots) <= 1000, (len(dots), len(within(0))))
        return sample.keys(), thin

    def test_frames_show_the_entities_in_a_region(self):
        self.check_frames(self.shoal, ["particles", "--entities", 4000], "xyz")
        self.check_frames(self.shoal, ["predators", "--entities", 5000], "xy")

    def test_tiles_and_ranks_show_the_same_sample_as_one_world(self):
        flags = ["flock", "--entities", 5000]
        sample = self.check_frames(self.shoal, flags, "xy")
        self.assertEqual(self.check_frames(self.shoal, [*flags, "--tiles", "3,2"], "xy"), sample)
        self.assertEqual(self.check_frames(self.on_ranks(3, self.shoal), [*flags, "--tiles", "2,1"], "xy"), sample)

    def check_grids(self, program, *flags):
        run = self.watch(*program, *flags, "--set", "moors=0", "--paused")
        chance = random.Random(2)
        for _ in range(30):
            plane = chance.choice(["xy", "xz", "yz"])
            cells = {axis: range(*sorted(chance.sample(range(count + 1), 2))) for axis, count in zip("xyz", (20, 16, 4))}
            region = {axis + end: 5 * edge for axis, span in cells.items() for end, edge in (("0", span.start), ("1", span.stop))}
            (depth,) = set("xyz") - set(plane)
            value = lambda at: at["x"] + 100 * at["y"] + 10_000 * at["z"]
            header, _, lines = run.frame(ground="Water.depth", plane=plane, **region)
            self.assertEqual(header["raster"]["low"], [5 * cells[axis].start for axis in plane])
            self.assertEqual([[round(2 * each) for each in line] for line in lines],
                             [[2 * statistics.mean(value({plane[0]: u, plane[1]: v, depth: w}) for w in cells[depth])
                               for u in cells[plane[0]]] for v in cells[plane[1]]])
        header, _, lines = run.frame(ground="Water.salt", dots=4)
        self.assertEqual((header["raster"]["pixel"], [[round(each) for each in line] for line in lines]),
                         ([25, 20], [[y] * 4 for y in (2, 6, 10, 14)]))

    def test_grids(self):
        self.check_grids(self.harbour)
        self.check_grids(self.on_ranks(2, self.harbour), "--tiles", "3,2")

    def test_queries_count_and_mark_their_matches(self):
        flags = [*self.shoal, "predators", "--entities", 5000]
        rows = self.table_of(*flags, "--steps", 8)
        run = self.watch(*flags, "--paused")
        run.step(8)
        for edge in (-1, 1, 30, 99):
            expected = {id for id, row in rows.items() if row["Prey"] == "1" and float(row["Position.x"]) < edge}
            answer = run.get("query", text=f"Prey($p), Position($p).x < {edge}")
            self.assertEqual((answer["count"], answer["isCountExact"], answer["isCutOff"]), (str(len(expected)), True, False))
            self.assertEqual(len({int(row[0]["entity"]) for row in answer["rows"]} & expected), min(20, len(expected)))
            marked = lambda **more: {id for id, dot in run.frame(marks=answer["marks"], **more)[1].items() if dot.is_marked}
            self.assertEqual(marked(), expected)
            if edge == 1:
                self.assertEqual(marked(dots=50), expected)  # A few matches show even if the sample lacks them.
        run.step(20)
        self.assertLess(marked(), expected)  # Some have died, and those born in their slots are no matches.

    def test_long_queries_are_cut_off(self):
        run = self.watch(*self.shoal, "flock", "--entities", 20_000, "--steps", 10**15)
        product = run.get("query", text="Position($a), Position($b), Velocity($c)")
        self.assertEqual((product["count"], product["isCountExact"], product["isCutOff"]), (str(20_000**3), True, True))
        # No tuple ever comes of it, and all its work is in a nested search.
        futile = run.get("query", text="Position($a), !{ Position($b).x < Position($c).x, Position($c).x < Position($d).x, "
                                       "Position($d).x < Position($a).x, Position($a).x < Position($b).x }")
        self.assertEqual((futile["count"], futile["isCountExact"], futile["isCutOff"]), ("0", False, True))

    def test_a_position_that_only_a_system_names_is_passed_over(self):
        header, dots, _ = self.watch(*self.harbour, "--paused", "--set", "is_winter=1").frame(colour="rent")
        self.assertEqual(header["entities"], 100)
        self.assertEqual({id: (dot.place, dot.shade) for id, dot in dots.items()},
                         {n + 2: ((n + 0.5, 7.5, 0), math.inf if n == 1 else 1e9 + n / 8) for n in range(100)})

    def test_the_first_state_is_plotted_for_a_late_visitor(self):
        run = self.watch(*self.shoal, "schelling", "--steps", 10**12)
        eventually(lambda: run.get("status")["step"] > 0)
        self.assertEqual(run.get("statistics")["rows"][0][0], 0)

    def test_an_entity(self):
        run = self.watch(*self.harbour, "--paused")
        boat = run.get("entity", id=22)["found"]
        texts = {(part["name"], field["name"]): field["text"] for part in boat["components"] for field in part["fields"]}
        self.assertEqual(texts, {
            ("Boat", "name"): MARKUP + "20", ("Boat", "rival"): "#21", ("Boat", "is_leaky"): "false",
            ("Boat", "crates"): "[" + "20, " * 16 + "… 20 in all]", ("Position", "x"): "0", ("Position", "y"): "20", ("Position", "z"): "20"})
        self.assertEqual(boat["links"], [{"relation": "MooredTo", "incoming": False, "count": 1,
                                          "others": [{"entity": "2", "fields": [{"name": "fee", "text": "20"}]}]}])
        (quay,) = run.get("entity", id=2)["found"]["links"]
        self.assertEqual((quay["incoming"], quay["count"], [other["entity"] for other in quay["others"]]),
                         (True, 49, [str(id) for id in range(4, 52, 2)]))

    def test_the_history_stays_bounded_and_spans_the_run(self):
        run = self.watch(*self.harbour, "--entities", 2, "--steps", 2500, "--paused")
        rows, epoch = [], 0
        for _ in range(10):
            run.step(250)
            news = run.get("statistics", epoch=epoch, known=len(rows))
            rows[news["first"]:], epoch = news["rows"], news["epoch"]
        self.assertEqual(rows, run.get("statistics")["rows"])
        self.assertEqual(rows, run.get("statistics", epoch=0, known=250)["rows"])  # A page that was hidden meanwhile.
        steps = [row[0] for row in rows]
        self.assertTrue(1000 <= len(steps) <= 2000 and steps[0] == 0 and steps[-1] == 2500, len(steps))
        self.assertLessEqual({b - a for a, b in zip(steps, steps[1:])}, {1, 2, 3})
        self.assertEqual([row[1 + news["names"].index("Log.miles")] for row in rows[1:]], [10 + step / 2 for step in steps[1:]])


if __name__ == "__main__":
    main()
