"""The field's own readers open holon's files: ParaView, MDAnalysis and FFmpeg."""

import json
import pickle
import subprocess
import sys

import h5py
import MDAnalysis
import numpy as np
import pytest

pytestmark = pytest.mark.filterwarnings("ignore:Guessed all Masses", "ignore:Reader has no dt")

# It starts empty, and agents come and go.
MODEL = """
    name: "<a & b>"
    parameters: {dimensions: 3, origin: [0, 0, 0]}
    space: {size: 10, origin: origin, dimensions: dimensions}
    time: {step: 0.5, steps: 30}
    types:
      ant:
        radius: 0.2
        state: {age: 0, home: position, old: false}
        rules: [{do: [random_walk(0.1), age += 1, old = age > 5]}, {when: chance(0.03), do: remove()}]
      bee: {radius: 0.35}
    sources: [{every: 2, add: {ant: 5, bee: 1}}]
    output: {snapshot_every: 10, frames: {every: 10, per_file: 2, compress: true}}
"""
STEPS = [0, 10, 20, 30]

# In a process of its own, since ParaView brings another HDF5 and MPI.
PARAVIEW = """
import pickle, sys
from paraview import simple
from vtkmodules.util.numpy_support import vtk_to_numpy

name, index, out = sys.argv[1:]
reader = getattr(simple, name)(**{"FileNames" if name == "XDMFReader" else "FileName": [index]})
frames = {}
for time in reader.TimestepValues:
    reader.UpdatePipeline(time)
    data = reader.GetClientSideObject().GetOutputDataObject(0)
    if data.IsA("vtkCompositeDataSet"):
        data = data.NewIterator().GetCurrentDataObject()
    arrays = [data.GetPointData().GetArray(i) for i in range(data.GetPointData().GetNumberOfArrays())]
    frames[time] = {array.GetName(): vtk_to_numpy(array).copy() for array in arrays}
    frames[time]["points"] = vtk_to_numpy(data.GetPoints().GetData()).copy()
with open(out, "wb") as file:
    pickle.dump(frames, file)
"""

SOAKED = """
    parameters: {size: [6, 5, 4], origin: [-1, 2, 3], source: [0, 5, 4]}
    space: {size: size, origin: origin}
    time: {step: 0.5, steps: 4}
    substances: {dye: {diffusion: 1, spacing: 0.4}}
    types: {cell: {rules: [do: "secrete(dye, 1)"]}}
    start: [{add: {cell: 1}, set: {position: source}}]
    output: {snapshot_every: 2, frames: {every: 2, substances: true, compress: true}}
"""
PARAVIEW_GRIDS = """
import pickle, sys
from paraview import simple
from vtkmodules.util.numpy_support import vtk_to_numpy

name, index, out = sys.argv[1:]
reader = getattr(simple, name)(**{"FileNames" if name == "XDMFReader" else "FileName": [index]})
grids = {}
for time in reader.TimestepValues:
    reader.UpdatePipeline(time)
    data = reader.GetClientSideObject().GetOutputDataObject(0)
    values = vtk_to_numpy(data.GetCellData().GetArray("dye")).copy()
    grids[time] = data.GetBounds(), data.GetDimensions(), values
with open(out, "wb") as file:
    pickle.dump(grids, file)
"""
FLOWING = """
    parameters: {size: [12, 9, 8], start: [2, 3, 3], end: [10, 6, 5]}
    space: {size: size}
    time: {step: 0.5, steps: 2}
    regions: {pipe: {cylinder: {from: start, to: end, radius: 1.5}}}
    walls: [{inside: pipe}]
    fluid:
      viscosity: 1
      spacing: 0.25
      openings: {a: {in: {ends: pipe, number: 1}, pressure: 1}, b: {in: {ends: pipe, number: 2}, pressure: 0}}
    types: {dot: {radius: 0.1}}
    start: [{add: {dot: 1}}]
    output: {snapshot_every: 2, frames: {every: 2, fluid: true, compress: true}}
"""
PARAVIEW_CELLS = """
import pickle, sys
from paraview import simple
from vtkmodules.util.numpy_support import vtk_to_numpy

name, index, out = sys.argv[1:]
reader = getattr(simple, name)(**{"FileNames" if name == "XDMFReader" else "FileName": [index]})
centres = simple.CellCenters(simple.CellSize(reader))
frames = {}
for time in reader.TimestepValues:
    centres.UpdatePipeline(time)
    data = centres.GetClientSideObject().GetOutputDataObject(0)
    arrays = [data.GetPointData().GetArray(i) for i in range(data.GetPointData().GetNumberOfArrays())]
    frames[time] = {array.GetName(): vtk_to_numpy(array).copy() for array in arrays}
    frames[time]["points"] = vtk_to_numpy(data.GetPoints().GetData()).copy()
with open(out, "wb") as file:
    pickle.dump(frames, file)
"""


@pytest.fixture(params=[2, 3], ids=["flat", "solid"])
def run(holon, request):
    return holon.run(MODEL, ranks=2, dimensions=request.param, origin=[-2] * request.param)


def in_space(vectors):
    return np.pad(vectors, ((0, 0), (0, 3 - vectors.shape[1])))


def export(holon, run, name, *flags):
    done = holon.call("export", run.folder, name, *flags)
    assert done.returncode == 0, done.stderr
    return str(holon.folder / name)


@pytest.mark.parametrize("index", ["snapshots.xmf", "frames.xmf"])
@pytest.mark.parametrize("reader", ["XDMFReader", "Xdmf3ReaderS"])
def test_paraview_reads_the_index(holon, run, reader, index):
    out = holon.folder / "frames.pickle"
    command = [sys.executable, "-c", PARAVIEW, reader, run.folder / index, out]
    done = subprocess.run(command, capture_output=True, text=True, timeout=120)
    assert done.returncode == 0 and "ERR" not in done.stderr, done.stderr
    frames = pickle.loads(out.read_bytes())
    assert list(frames) == [5, 10, 15]
    for frame, step in zip(frames.values(), STEPS[1:], strict=True):
        agents, order = run.agents(step), np.argsort(frame["id"])
        assert np.allclose(frame["points"][order], in_space(agents["position"]), atol=1e-5)
        for name in ("id", "type", "parent", "radius", "age", "old"):
            assert np.array_equal(frame[name][order], agents[name]), name
        for name in ("home", "velocity"):
            assert np.array_equal(in_space(frame[name][order]), in_space(agents[name])), name


@pytest.mark.parametrize("kind", ["snapshots", "frames"])
@pytest.mark.parametrize(("reader", "axes"), [("XDMFReader", 3), ("Xdmf3ReaderS", 3), ("Xdmf3ReaderS", 2)])
def test_paraview_reads_a_substance(holon, reader, axes, kind):
    run = holon.run(SOAKED, ranks=2, size=[6, 5, 4][:axes], origin=[-1, 2, 3][:axes], source=[0, 5, 4][:axes])
    out = holon.folder / "grids.pickle"
    command = [sys.executable, "-c", PARAVIEW_GRIDS, reader, run.folder / f"{kind}.substance.dye.xmf", out]
    done = subprocess.run(command, capture_output=True, text=True, timeout=120)
    assert done.returncode == 0 and "ERR" not in done.stderr, done.stderr
    grids = pickle.loads(out.read_bytes())
    assert list(grids) == [0, 1, 2]
    for (bounds, corners, values), path in zip(grids.values(), run.snapshots, strict=True):
        assert bounds == pytest.approx([-1, 5, 2, 7, *((3, 7) if axes == 3 else (0, 0))])
        assert corners == (16, 14, 11 if axes == 3 else 1)
        with h5py.File(path) as file:
            assert np.array_equal(values, file["substances/dye"][()].ravel())


@pytest.mark.parametrize("kind", ["snapshots", "frames"])
@pytest.mark.parametrize("axes", [2, 3])
@pytest.mark.parametrize("reader", ["XDMFReader", "Xdmf3ReaderS"])
def test_paraview_reads_the_fluid(holon, reader, axes, kind):
    run = holon.run(FLOWING, ranks=2, size=[12, 9, 8][:axes], start=[2, 3, 3][:axes], end=[10, 6, 5][:axes])
    out = holon.folder / "cells.pickle"
    command = [sys.executable, "-c", PARAVIEW_CELLS, reader, run.folder / f"{kind}.fluid.xmf", out]
    done = subprocess.run(command, capture_output=True, text=True, timeout=120)
    assert done.returncode == 0 and "ERR" not in done.stderr, done.stderr
    frames = pickle.loads(out.read_bytes())
    assert list(frames) == [0, 1]
    for frame, path in zip(frames.values(), run.snapshots, strict=True):
        with h5py.File(path) as file:
            fluid = file["fluid"]
            centres = fluid.attrs["origin"] + (fluid["cell"][()] + 0.5) * fluid.attrs["spacing"]
            assert np.allclose(frame["points"], in_space(centres), atol=1e-5)
            assert np.allclose(frame["Volume" if axes == 3 else "Area"], 0.25**axes)
            assert np.array_equal(in_space(frame["velocity"]), in_space(fluid["velocity"][()]))
            assert all(np.array_equal(frame[name], fluid[name]) for name in ("pressure", "shear_rate"))


@pytest.mark.parametrize(("name", "flags"), [("run.h5md", []), ("run.lammpsdump", ["--pad"])])
def test_mdanalysis_follows_births_and_removals(holon, run, name, flags):
    universe = MDAnalysis.Universe(export(holon, run, name, *flags))
    everyone = np.unique(np.concatenate([run.agents(step)["id"] for step in STEPS]))
    assert len(universe.atoms) == len(everyone) > len(run.agents()["id"])
    for frame, step in zip(universe.trajectory, STEPS, strict=True):
        agents = run.agents(step)
        here = np.isin(everyone, agents["id"])
        # MDAnalysis moves a dump's box to the origin.
        corner = [-2, -2, -2 if agents["position"].shape[1] == 3 else -0.5] if flags else 0
        assert frame.data["step"] == step and frame.dimensions[:2].tolist() == [10, 10]
        assert np.allclose(frame.positions[here] + corner, in_space(agents["position"]), atol=1e-5)
        assert np.allclose(frame.velocities[here], in_space(agents["velocity"]))
        assert np.isnan(frame.positions[~here, 0]).all()
        assert flags or frame.time == step / 2
    assert not flags or universe.atoms.ids.tolist() == everyone.tolist()


def test_mdanalysis_reads_a_plain_dump_of_a_steady_population(holon):
    run = holon.run("spheres", "--steps", 10, "--snapshot-every", 5, ranks=2, cells=4)
    universe = MDAnalysis.Universe(export(holon, run, "run.lammpsdump"))
    assert len(universe.trajectory) == 3
    assert np.allclose(universe.trajectory[-1].positions, run.agents()["position"], atol=1e-5)


def test_ffmpeg_reads_the_mp4(holon, run):
    movie = export(holon, run, "run.mp4", "--fps", 2, "--color", "age")
    probe = ["ffprobe", "-v", "error", "-count_frames", "-show_streams", "-of", "json", movie]
    [stream] = json.loads(subprocess.run(probe, capture_output=True, check=True).stdout)["streams"]
    assert (stream["nb_read_frames"], float(stream["duration"])) == ("4", 2)
