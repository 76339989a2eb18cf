"""VTK, h5py and ASE find in an export the values that its CSV table has."""

import csv
import json
import os
import subprocess
import sys
import tempfile

import ase.io
import h5py
import numpy as np
from vtkmodules.util.numpy_support import vtk_to_numpy
from vtkmodules.vtkIOHDF import vtkHDFReader

SHOAL, HARBOUR = map(os.path.abspath, sys.argv[1:3])


def shoal(*arguments):
    return subprocess.run([SHOAL, *arguments], check=True, stdout=subprocess.PIPE).stdout


def read_with_vtk(path):
    reader = vtkHDFReader()
    for event in ["ErrorEvent", "WarningEvent"]:
        reader.AddObserver(event, lambda *_: os._exit(1))
    reader.SetFileName(path)
    reader.Update()
    return reader.GetOutputDataObject(0)


def check_entities(scenario):
    shoal("run", scenario, "--entities", "900", "--steps", "12", "--export", "last.vtkhdf", "--save", "last.shoal")
    for ending in ["csv", "xyz"]:
        shoal("export", "last.shoal", f"last.{ending}")
    with open("last.csv", newline="") as file:
        rows = list(csv.DictReader(file))
    data = read_with_vtk("last.vtkhdf")
    assert data.GetNumberOfPoints() == data.GetCell(0).GetNumberOfPoints() == len(rows) > 0
    order = np.argsort(vtk_to_numpy(data.GetPointData().GetArray("entity")) % 2**32)
    atoms = ase.io.read("last.xyz")
    with h5py.File("last.vtkhdf") as file:
        for name in rows[0]:
            values = vtk_to_numpy(data.GetPointData().GetArray(name))
            assert np.array_equal(values, file["VTKHDF/PointData"][name], equal_nan=True), name
            absent = "nan" if values.dtype.kind == "f" else "0"
            expected = np.array([row[name] or absent for row in rows], dtype=values.dtype)
            assert np.array_equal(values[order], expected, equal_nan=True), name
            if name.startswith("Velocity"):
                in_xyz = atoms.arrays[name.replace(".", "_")].astype(values.dtype)
                assert np.array_equal(np.sort(in_xyz), np.sort(expected)), name
    return data


with tempfile.TemporaryDirectory() as folder:
    os.chdir(folder)
    for name in ["particles", "predators", "wolfsheep", "swarm"]:
        print(name, flush=True)
        points = check_entities(name)
    columns = [vtk_to_numpy(points.GetPointData().GetArray(f"Position.{axis}")) for axis in "xyz"]
    assert np.array_equal(vtk_to_numpy(points.GetPoints().GetData()), np.column_stack(columns))

    # A cell's own substance is where it has been, which shows that the image's axes and origin are the grid's.
    shoal("run", "soma", "--entities", "1", "--steps", "1", "--trajectory", "run.vtkhdf", "--trajectory-every", "1")
    with open("run.vtkhdf.series") as file:
        frames = json.load(file)["files"]
    assert [frame["time"] for frame in frames] == [0, 1]
    place = read_with_vtk(frames[1]["name"]).GetPoint(0)
    image = read_with_vtk("run.Substance_Blue_000001.vtkhdf")
    amounts = vtk_to_numpy(image.GetPointData().GetArray("Substance<Blue>.amount"))
    centre = np.average([image.GetPoint(cell) for cell in range(len(amounts))], axis=0, weights=amounts)
    assert np.allclose(centre, np.floor(place) + 0.5)

    grass = json.loads(shoal("run", "wolfsheep", "--steps", "3", "--export", "flat.vtkhdf", "--json"))["statistics"]["grass"]
    image = read_with_vtk("flat.Grass.vtkhdf")
    assert image.GetBounds() == (0.5, 99.5, 0.5, 99.5, -1, 0)
    for layer in vtk_to_numpy(image.GetPointData().GetArray(0)).reshape(2, -1):
        assert np.count_nonzero(layer == 0) == grass

    for flags, is_padded in [([], False), (["--tiles", "2,3"], True)]:
        subprocess.run([HARBOUR, "--entities", "5000", "--steps", "0", "--set", "moors=0", "--export", "boats.vtkhdf", *flags],
                       check=True, stdout=subprocess.PIPE)
        with h5py.File("boats.vtkhdf") as file:
            names = file["Text/Boat.name"]
            assert (names.dtype.kind == "S") == is_padded
            assert list(names.asstr()) == [f"<img src=x id=injected>{id - 2}" for id in file["VTKHDF/PointData/entity"][:]]
        assert read_with_vtk("boats.vtkhdf").GetNumberOfPoints() == 5000
