"""Who may ask the viewer's server, and that no client can change or stall the run."""

import json
import signal
import socket
import threading

from watching import MARKUP, PATIENCE, Run, WatchingTest, eventually, main

FOREVER = ["--steps", 10**15]
ROUTES = [("GET", name) for name in ("status", "model", "frame", "entity", "query", "schedule", "statistics")] + \
         [("POST", name) for name in ("run", "step", "pause", "pace", "save", "leave")]


class Guards(WatchingTest):
    def test_all_but_the_page_needs_the_secret(self):
        run = self.watch(*self.harbour, "--paused", "--save", "h.shoal")
        other = self.watch(*self.harbour, "--paused")
        status, page = run.send("GET", "/", {})
        self.assertEqual(status, 200)
        for private in (run.secret, "harbour"):
            self.assertNotIn(private.encode(), page)
        for method, name in ROUTES:
            for secret in ("", run.secret[:-1], run.secret + "0", other.secret):
                self.assertEqual(run.send(method, "/api/" + name, {"Authorization": "Bearer " + secret})[0], 401, name)
            self.assertEqual(run.send(method, "/api/" + name, {})[0], 401, name)
        self.assertEqual(run.call("GET", "step", {})[0], 404)
        self.assertEqual(run.rest(), 0)
        self.assertFalse((self.folder / "h.shoal").exists())

    def test_host_and_origin(self):
        run = self.watch(*self.harbour, "--paused")
        own = f"127.0.0.1:{run.port}"
        for host, origin, expected in [
                (own, "http://" + own, 200), ("localhost:9000", "http://localhost:9000", 200), ("[::1]:9000", None, 200),
                ("elsewhere.test", None, 403), (f"localhost.elsewhere.test:{run.port}", None, 403), ("", None, 403),
                ("127.0.0.1:80@elsewhere.test", None, 403), (own, "http://elsewhere.test", 403), (own, "null", 403),
                (own, "http://127.0.0.1:1", 403)]:
            headers = {"Authorization": "Bearer " + run.secret, "Host": host, **({"Origin": origin} if origin else {})}
            for path in ("/", "/api/status"):
                self.assertEqual(run.send("GET", path, headers)[0], expected, (host, origin))

    def test_it_listens_on_loopback_alone(self):
        run = self.watch(*self.harbour, "--paused")
        with open("/proc/net/tcp") as table:
            listening = [words[1] for words in map(str.split, table) if words[3] == "0A"]
        self.assertEqual([each for each in listening if each.endswith(f":{int(run.port):04X}")], [f"0100007F:{int(run.port):04X}"])

    def test_size_limits(self):
        run = self.watch(*self.harbour, "--paused")
        secret = {"Authorization": "Bearer " + run.secret}
        self.assertEqual(run.get("query", text="Boat" + "_" * 7000)["error"][:12], "in the query")
        self.assertEqual(run.call("GET", "query", {"text": "x" * 9000})[0], 414)
        self.assertEqual(run.send("POST", "/api/step", secret, b"a body")[0], 413)
        self.assertEqual(run.send("POST", "/api/step", {**secret, "Transfer-Encoding": "chunked"})[0], 413)
        self.assertEqual(run.send("GET", "/", {f"X-{n}": "x" * 1000 for n in range(33)})[0], 413)
        self.assertEqual(run.rest(), 0)

    def test_bad_parameters_name_their_cause(self):
        run = self.watch(*self.harbour, "--paused")
        for name, parameters, cause in [
                ("frame", {"x0": "nan"}, "x0"), ("frame", {"plane": "zz"}, "xy, xz or yz"), ("frame", {"colour": "Sailin"}, "Sailing"),
                ("frame", {"ground": "Boat"}, "no field of a grid"), ("entity", {"id": "-1"}, "id"),
                ("query", {"text": "Changed<Position>"}, "only in a program"), ("status", {"wait": "long"}, "wait")]:
            self.assertIn(cause, run.get(name, **parameters)["error"])
        self.assertIn("--save", run.post("save")["error"])
        for id in (0, 2**32, 2**64 - 1):
            self.assertIsNone(run.get("entity", id=id)["found"])
        self.assertEqual(run.frame(x0=1e308, x1=-1e308, y=1e308, ground="Water.depth")[1:], ({}, []))

    def test_a_busy_port_is_an_error_before_the_first_step(self):
        first = self.watch(*self.harbour, "--paused")
        second = self.start(*self.harbour, "--serve", first.port, "--stats", "stats.csv")
        self.assertIn(f"port {first.port}: Address already in use", second.communicate(timeout=PATIENCE)[1])
        self.assertEqual(second.returncode, 1)
        self.assertFalse((self.folder / "stats.csv").exists())
        first.finish()
        self.assertEqual(Run(self.start(*self.harbour, "--serve", first.port, "--paused")).port, first.port)

    def test_flags_that_cannot_go_together(self):
        for flags, cause in [(["--serve", 0, "--seeds", "1..2"], "--serve is for one run"), (["--paused"], "--serve"), (["--serve", 65536], "65535")]:
            self.assertIn(cause, self.start(*self.harbour, *flags).communicate(timeout=PATIENCE)[1])


class TheRun(WatchingTest):
    def pester(self, run, query):
        """Asks for everything until the run has gone."""
        try:
            ground = run.get("model")["ground"]
            while True:
                marks = run.get("query", text=query).get("marks", 0) if query else 0
                run.call("GET", "frame", {"marks": marks, "ground": ground, "chosen": 40, "follow": 1, "x0": -9, "x1": 9, "dots": 300})
                for name in ("entity", "schedule", "statistics", "model"):
                    run.call("GET", name, {"id": 40})
        except (OSError, KeyError):
            pass

    def check_hash(self, program, flags, query):
        flags = [*flags, "--entities", 2000, "--steps", 24]
        run = self.watch(*program, *flags, "--paused", "--json", "--save", "w.shoal")
        pesterer = threading.Thread(target=self.pester, args=(run, query))
        pesterer.start()
        for _ in range(12):
            run.step()
            self.assertIn("is no component", run.get("frame", colour="Absent")["error"])
            self.assertTrue(run.frame()[1])
            self.assertTrue(not query or run.get("query", text=query)["isCountExact"])
        self.assertEqual(run.post("save")["step"], 12)
        (self.folder / "w.shoal").rename(self.folder / "half.shoal")
        watched = json.loads(run.finish())["hash"]
        pesterer.join()
        self.assertEqual(watched, self.hash_of(*self.shoal, *flags))
        self.assertEqual(watched, self.hash_of(*self.shoal, flags[0], "--resume", "half.shoal", "--steps", 12))

    def test_a_watched_run_has_the_same_hash(self):
        for scenario, query in [("particles", "Position"), ("predators", "Prey"), ("wolfsheep", "Wolf"),
                                ("station", "ChildOf+($a, $b)"), ("fleet", "DockedTo($s, $p), RuledBy($p, $f)")]:
            with self.subTest(scenario):
                self.check_hash(self.shoal, [scenario], query)

    def test_and_so_on_ranks(self):
        self.check_hash(self.on_ranks(3, self.shoal), ["soma", "--tiles", "2,2"], None)

    def test_a_host_with_its_own_loop(self):
        run = Run(self.start(*self.harbour, "host"))
        self.assertEqual(run.step(2), 2)
        self.assertEqual(run.frame()[1][3].place, (11, 0, 10))
        firsts = [schedule["groups"][0]["systems"][0] for schedule in run.get("schedule")["schedules"]]
        self.assertEqual([(system["name"], system["runs"]) for system in firsts], [("dawn", 2), ("idle", 2)])
        self.assertEqual(run.post("save")["path"], "host.shoal")
        self.assertEqual(run.finish(), "same\n")
        self.assertEqual(self.hash_of(*self.harbour, "--resume", "host.shoal", "--steps", 1, "--stats", "host.csv"),
                         self.hash_of(*self.harbour, "--seed", 0, "--steps", 3))

    def test_a_host_with_tiles_on_ranks(self):
        run = Run(self.start(*self.on_ranks(2, self.harbour), "tiles"))
        self.assertEqual(run.step(2), 2)
        self.assertEqual(run.frame()[1][101].place, (91, 90, 0))
        self.assertEqual({tile["rank"] for tile in run.get("schedule")["tiling"]["tiles"]}, {0, 1})
        self.assertEqual(run.post("save")["step"], 2)
        self.assertEqual(sorted(run.finish().splitlines()), ["same on rank 0", "same on rank 1"])

    def test_clients_that_hang_stall_neither_the_steps_nor_the_end(self):
        run = self.watch(*self.shoal, "swarm", "--entities", 250_000, *FOREVER)
        for request in ("", "GET / HT", f"GET /api/frame HTTP/1.1\r\nHost: localhost\r\nAuthorization: Bearer {run.secret}\r\n\r\n"):
            client = self.enterContext(socket.socket())
            client.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 4096)
            client.connect(("127.0.0.1", int(run.port)))
            client.sendall(request.encode())
        self.assertEqual(client.recv(12), b"HTTP/1.1 200")  # It never takes the megabytes that follow.
        step = run.get("status")["step"]
        eventually(lambda: run.get("status")["step"] > step + 10)
        run.process.send_signal(signal.SIGINT)
        self.assertIn("interrupted", run.process.communicate(timeout=30)[1])  # The server would wait 60 s for it.

    def test_a_run_goes_on_once_the_page_that_paused_it_has_vanished(self):
        run, never_run = (self.watch(*self.harbour, "--paused") for _ in range(2))
        never_run.step()
        run.post("pace", seconds=10)
        run.post("run")
        run.post("pause")
        self.assertLess(run.rest(), 100)
        self.assertEqual(run.process.wait(timeout=PATIENCE), 0)
        self.assertEqual(never_run.rest(), 1)

    def test_a_signal_ends_a_paused_run_as_any_other(self):
        run = self.watch(*self.harbour, "--paused", "--save", "h.shoal")
        run.step(3)
        run.process.send_signal(signal.SIGTERM)
        self.assertIn("interrupted after step 3, and saved", run.process.communicate(timeout=PATIENCE)[1])

    def test_a_failure_reaches_the_page(self):
        run = self.watch(*self.harbour, "--paused", "--set", "storm_day=3")
        run.rest()
        run.post("run")
        status = eventually(lambda: (status := run.get("status"))["state"] == "failed" and status)
        self.assertEqual(status["step"], 2)
        self.assertIn("a storm " + MARKUP, status["message"])
        self.assertEqual(run.process.wait(timeout=PATIENCE), 1)


if __name__ == "__main__":
    main()
