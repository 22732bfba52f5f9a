"""A computed fluid in a run's files, and as Python and the viewer read it."""

import h5py
import numpy as np
import pytest
from matplotlib.figure import Figure
from test_viewer import serve  # noqa: F401

import holon as package

# Poiseuille's flow along x, about y = 4 and z = 7, in a channel or a pipe of radius 3.
PIPE = """
space: {{size: {size}, origin: {origin}}}
time: {{step: 0.1, steps: 2}}
regions:
  pipe: {{cylinder: {{from: {start}, to: {end}, radius: 3}}}}
  first: {{ends: pipe, number: 1}}
  last: {{ends: pipe, number: 2}}
walls: [{{inside: pipe}}]
fluid:
  viscosity: 2
  density: 3
  spacing: 0.5
  openings: {{inlet: {{in: first, pressure: 8}}, outlet: {{in: last, pressure: 0}}}}
types: {{dot: {{radius: 0.2}}}}
start: [{{add: {{dot: 3}}}}]
output: {output}
"""
EVERYTHING = "{snapshot_every: 2, frames: {every: 1, fluid: true, compress: true}}"
AXIS, RADIUS, GRADIENT, VISCOSITY = np.array([4, 7]), 3, 8 / 12, 2 * 3


def pipe(axes, output=EVERYTHING):
    vectors = {"size": [12, 16, 9], "origin": [-2, -1, 3], "start": [-2, 4, 7], "end": [10, 4, 7]}
    return PIPE.format(output=output, **{name: vector[:axes] for name, vector in vectors.items()})


def same(a, b):
    return np.array_equal(a, b, equal_nan=True)


@pytest.mark.parametrize("axes", [2, 3])
def test_the_file_holds_poiseuilles_flow_alike_on_any_ranks(holon, axes):
    one, three = (package.Run(holon.run(pipe(axes), ranks=ranks).folder) for ranks in (1, 3))
    fluid = three.snapshot().fluid
    for column in ("velocity", "pressure", "shear_rate"):
        expected = one.snapshot().fluid.grid(column).values
        assert same(fluid.grid(column).values, expected) and same(
            three.frames[-1].fluid.grid(column).values, expected
        )
    grid = fluid.grid()
    centres = np.stack(np.meshgrid(*grid.centres, indexing="ij"), -1)
    within = np.linalg.norm(centres[..., 1:] - AXIS[: axes - 1], axis=-1) < RADIUS
    assert same(np.isfinite(grid.values), within & (abs(centres[..., 0] - 4) < 6))
    x, r = fluid["position"][:, 0], np.linalg.norm(fluid["position"][:, 1:] - AXIS[: axes - 1], axis=1)
    slope, middle = GRADIENT / VISCOSITY / (axes - 1), abs(x - 4) < 3
    for found, expected in (
        (fluid["velocity"][:, 0], slope * (RADIUS**2 - r**2) / 2),
        (fluid["speed"], slope * (RADIUS**2 - r**2) / 2),
        (fluid["pressure"], GRADIENT * (10 - x)),
        (fluid["shear_rate"], slope * r),
    ):
        assert abs(found - expected)[middle].max() < 0.08 * expected.max()


@pytest.mark.parametrize("axes", [2, 3])
def test_the_mesh_has_the_corners_of_each_cell(holon, axes):
    run = package.Run(holon.run(pipe(axes), ranks=3).folder)
    with h5py.File(run.snapshot().path) as file:
        corners, points = file["fluid_mesh/cells/corners"][()], file["fluid_mesh/points/position"][()]
    square = [(0, 0), (1, 0), (1, 1), (0, 1)]
    steps = np.array(square if axes == 2 else [(*corner, z) for z in (0, 1) for corner in square])
    assert np.allclose(points[corners], run.snapshot().fluid["position"][:, None] + 0.5 * (steps - 0.5))
    assert len(np.unique(corners)) == len(points) < 2.5 * len(corners)
    for kind, times in (("snapshots", 2), ("frames", 3)):
        assert (run.path / f"{kind}.fluid.xmf").read_text().count("/fluid/shear_rate<") == times


def test_frames_leave_the_fluid_out_and_the_mesh_can_go(holon):
    folder = holon.run(pipe(2)).folder
    holon.run(pipe(2, "{frames: {every: 1}, snapshots: {fluid_mesh: false}}"), "--overwrite", out=folder)
    run = package.Run(folder)
    assert run.snapshot().has_fluid and not any(frame.has_fluid for frame in run.frames)
    assert not list(folder.glob("*.fluid.xmf"))
    with pytest.raises(package.Error, match=r"has no fluid; .*`fluid: true`"):
        run.frames[0].plot_fluid()


def test_pictures_and_the_report_show_the_plane_that_is_asked_for(holon):
    run = holon.run(pipe(3))
    last = package.Run(run.folder).snapshot()
    grid = last.fluid.grid("pressure")

    def drawn(**options):
        return last.plot_fluid("pressure", ax=Figure().add_subplot(), **options).images[0].get_array().data

    assert same(drawn(view="zx", at=5.1), grid.values[:, np.searchsorted(grid.edges[1], 5.1) - 1, :])
    assert np.isfinite(drawn(view="xz")).sum() == 24 * 12
    with pytest.raises(package.Error, match="no plane at z = 40"):
        drawn(at=40)
    assert holon.call("report", run.folder).returncode == 0
    assert "shear rate, at z = " in (run.folder / "report.html").read_text()


def test_the_viewer_slices_the_present_as_it_does_a_snapshot(holon, serve):  # noqa: F811
    viewer = serve("run", holon.model(pipe(3)), "--out", "pipe", "--live", "--paused", ranks=3)
    viewer.go_to(1)
    fluid = package.Run(holon.folder / "pipe").snapshot(0).fluid
    grids = {name: fluid.grid(name).values for name in ("speed", "pressure", "shear_rate")}
    grids["velocity.z"] = fluid.grid("velocity").values[..., 2]
    for when in ({}, {"step": 0}):
        assert {f"fluid.{name}" for name in grids} < set(viewer.ask(ask="moment", **when)["fluid"])
        for name, values in grids.items():
            view = {"axis": 1, "low": [1.2, 6.1, 0.6], "high": [11.9, 9, 5.9]}
            status, body = viewer.post(ask="slice", substance=f"fluid.{name}", **view, **when)
            assert status == 200, body
            heading, cells = np.split(np.frombuffer(body), [10])
            assert heading[:9].tolist() == [1, 6, 0.5, 0.5, 0.5, 0.5, 22, 1, 11]
            x, y, z = np.rint((heading[:3] + [-2, -1, 3] - fluid.origin) / 0.5).astype(int)
            assert np.isfinite(cells).any() and np.isnan(cells).any()
            np.testing.assert_allclose(cells.reshape(11, 22).T, values[x : x + 22, y, z : z + 11], rtol=1e-6)
        assert "no such part of a fluid" in viewer.refusal(ask="slice", substance="fluid.heat", **when)
    viewer.finish()
