"""What the viewer's tests share. Their arguments are the command, the harbour model, and mpirun if there is one."""

import collections
import http.client
import json
import os
import pathlib
import re
import struct
import subprocess
import sys
import tempfile
import time
import unittest
import urllib.parse

sys.path.append(str(pathlib.Path(__file__).parents[1] / "support"))
from mpi_settings import MPI_SETTINGS

# Only a hang takes this long.
PATIENCE = 120
MARKUP = "<img src=x id=injected>"

Dot = collections.namedtuple("Dot", "place shade size colour kind is_marked")


def eventually(condition):
    """Returns the condition's value once that is true."""
    deadline = time.monotonic() + PATIENCE
    while not (value := condition()):
        assert time.monotonic() < deadline, "it never came true"
        time.sleep(0.02)
    return value


def stop(process):
    process.terminate()  # mpirun needs this to end its ranks.
    try:
        process.wait(timeout=5)
    except subprocess.TimeoutExpired:
        process.kill()


class Client:
    def __init__(self, address):
        self.address = address
        self.port, self.secret = re.fullmatch(r"http://127\.0\.0\.1:(\d+)/#([0-9a-f]{32})", address).groups()

    def send(self, method, path, headers, body=None):
        connection = http.client.HTTPConnection("127.0.0.1", self.port, timeout=PATIENCE)
        try:
            connection.request(method, path, body, headers)
            reply = connection.getresponse()
            return reply.status, reply.read()
        finally:
            connection.close()

    def call(self, method, name, parameters):
        """Asks until the run has time."""
        path = f"/api/{name}?{urllib.parse.urlencode(parameters)}"
        while (reply := self.send(method, path, {"Authorization": "Bearer " + self.secret}))[0] == 503:
            pass
        return reply

    def get(self, name, **parameters):
        return json.loads(self.call("GET", name, parameters)[1])

    def post(self, name, **parameters):
        return json.loads(self.call("POST", name, parameters)[1])

    def rest(self):
        """Returns the step at which it has paused."""
        status = {"version": 0, "state": None}
        while status["state"] != "paused":
            assert status["state"] not in ("ended", "failed"), status
            status = self.get("status", seen=status["version"], wait=1)
        return status["step"]

    def step(self, count=1):
        for _ in range(count):
            self.post("step")
        return self.rest()

    def frame(self, **parameters):
        """Returns the header, the dots by their ids, and the grid's lines."""
        status, body = self.call("GET", "frame", parameters)
        assert status == 200, body
        start = 4 + struct.unpack_from("<I", body)[0]
        header = json.loads(body[4:start])
        count = header["plain"] + header["marked"]
        dots = {}
        for nth, (id, shade, x, y, z, size, *colour, kind) in enumerate(struct.iter_unpack("<Qd4f4B4x", body[start:start + 40 * count])):
            place = tuple(a + b for a, b in zip(header["origin"], (x, y, z)))
            dots[id] = Dot(place, shade, size, tuple(colour), header["kinds"][kind]["name"], nth >= header["plain"])
        assert len(dots) == count, "an entity came twice"
        width = header["raster"]["size"][0]
        cells = body[start + 40 * (count + header["chosen"]):]
        return header, dots, [list(line) for line in struct.iter_unpack(f"<{width}f", cells)] if cells else []


class Run(Client):
    def __init__(self, process):
        self.process = process
        said = ""
        while not (found := re.search(r"watch it at (\S+)", said)):
            line = process.stderr.readline()
            assert line, said
            said += line
        super().__init__(found.group(1))

    def finish(self):
        """Lets it run to its end, and returns its output."""
        try:
            self.post("run")
        except OSError:  # It may end before it has answered.
            pass
        out, errors = self.process.communicate(timeout=PATIENCE)
        assert self.process.returncode == 0, errors
        return out


class WatchingTest(unittest.TestCase):
    def setUp(self):
        self.shoal = [os.path.abspath(sys.argv[1]), "run"]
        self.harbour = [os.path.abspath(sys.argv[2])]
        self.folder = pathlib.Path(self.enterContext(tempfile.TemporaryDirectory()))

    def on_ranks(self, count, program):
        if not any(sys.argv[3:]):
            self.skipTest("there is no MPI")
        return [sys.argv[3], "-n", count, *program]

    def start(self, *words):
        process = self.enterContext(subprocess.Popen(
            [str(word) for word in words], cwd=self.folder, text=True, env={**os.environ, **MPI_SETTINGS, "TMPDIR": str(self.folder)},
            stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, stderr=subprocess.PIPE))
        self.addCleanup(stop, process)
        return process

    def watch(self, *words):
        return Run(self.start(*words, "--serve", 0))

    def hash_of(self, *words):
        out, errors = self.start(*words, "--json").communicate(timeout=PATIENCE)
        self.assertTrue(out, errors)
        return json.loads(out)["hash"]


def main():
    unittest.main(argv=[sys.argv[0], *sys.argv[4:]], verbosity=2)
