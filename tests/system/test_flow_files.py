"""Flows that are read from files."""

import base64
import itertools
import shutil
import zlib

import h5py
import numpy as np
import pytest
from conftest import ROOT, assert_same_course, only_message
from pytest import approx


def sampled(formula, *axes):
    """The formula's components at the points of a grid, with x running fastest."""
    grids = np.meshgrid(*axes[::-1], indexing="ij")[::-1]
    return np.stack([part + 0 * grids[0] for part in formula(*grids)], axis=-1)


def write_hdf5(path, values, **attributes):
    with h5py.File(path, "w") as file:
        file.create_dataset("velocity", data=values, compression="gzip").attrs.update(attributes)


def packed(data, sizes, block):
    """The header and the body of an array in VTK's XML."""
    if not block:
        return np.array([len(data)], sizes).tobytes(), data
    blocks = [zlib.compress(data[at : at + block]) for at in range(0, len(data), block)]
    return np.array([len(blocks), block, len(data) % block, *map(len, blocks)], sizes).tobytes(), b"".join(
        blocks
    )


def write_vti(path, values, form="raw", *, real="<f4", sizes="u4", block=0, cells=False, spacing=1, low=0):
    """`form` is ascii, binary, split (binary with the header apart), raw or base64."""
    extent = " ".join(f"{low} {low + count - 1 + cells}" for count in values.shape[2::-1])
    arrays = appendix = b""
    for name, array in ("pressure", values[..., :1]), ("velocity", values):
        head, body = packed(array.astype(real).tobytes(), real[0] + sizes, block)
        apart = block or form == "split"
        text = base64.b64encode(head) + base64.b64encode(body) if apart else base64.b64encode(head + body)
        where = {"ascii": "ascii", "binary": "binary", "split": "binary"}.get(form, "appended")
        arrays += f"""<DataArray type="Float{8 * int(real[2])}" Name="{name}" format="{where}"
            NumberOfComponents="{array.shape[-1]}" offset="{len(appendix)}">\n  """.encode()
        if where == "appended":
            appendix += head + body if form == "raw" else text
        else:
            arrays += " ".join(map(str, array.ravel().tolist())).encode() if form == "ascii" else text
        arrays += b"\n</DataArray>\n"
    data, origin = "CellData" if cells else "PointData", -low * spacing
    order = "BigEndian" if real[0] == ">" else "LittleEndian"
    path.write_bytes(
        f"""<?xml version="1.0"?>
<VTKFile type="ImageData" byte_order="{order}" header_type="UInt{8 * int(sizes[1])}"
  {'compressor="vtkZLibDataCompressor"' if block else ""}>
<ImageData WholeExtent="{extent}" Origin="{origin} {origin} {origin}" Spacing="{spacing} {spacing} {spacing}">
<Piece Extent="{extent}"><{data}>\n""".encode()
        + arrays
        + f"</{data}></Piece></ImageData>\n".encode()
        + (f'<AppendedData encoding="{form}">\n _'.encode() + appendix + b"\n</AppendedData>")
        * bool(appendix)
        + b"</VTKFile>\n"
    )


def write_legacy(path, values, form, heading="VECTORS velocity float"):
    def numbers(array):
        text = " ".join(map(str, array.ravel().tolist())).encode()
        return text if form == "ASCII" else array.astype(">f4").tobytes()

    depth, height, width, _ = values.shape
    path.write_bytes(
        f"# vtk DataFile Version 3.0\nA flow\n{form}\nDATASET STRUCTURED_POINTS\n"
        f"DIMENSIONS {width} {height} {depth}\nORIGIN 0 0 0\nSPACING 1 1 1\nPOINT_DATA {values.size // 3}\n"
        "SCALARS pressure float\nLOOKUP_TABLE default\n".encode()
        + numbers(values[..., 0])
        + f"\n{heading}\n".encode()
        + numbers(values)
    )


def write_pvd(path, files_by_time):
    sets = "".join(f'<DataSet timestep="{time}" file="{file}"/>\n' for time, file in files_by_time.items())
    path.write_text(f'<VTKFile type="Collection"><Collection>\n{sets}</Collection></VTKFile>')


# After one step an agent has the place at which it felt the flow, and the shear rate and velocity there.
PROBE = "{state: {was: position, shear: 0}, rules: [{do: [was = position, shear = shear_rate]}]}"


def probed(holon, space, flow):
    model = f"""
space: {space}
time: {{step: 0.01, steps: 1}}
flows: [{flow}]
types: {{probe: {PROBE}}}
start: [{{add: {{probe: 2000}}}}]
"""
    agents = holon.run(model).agents()
    return agents["was"].T, agents["velocity"].T, agents["shear"]


@pytest.mark.parametrize("cells", [False, True])
def test_tracers_follow_poiseuilles_law(holon, cells):
    # In metres and seconds, with 12 spacings to the radius; the model is in micrometres and milliseconds.
    along, across = (np.arange(points - cells) + cells / 2 for points in (41, 27))
    values = sampled(
        lambda x, y, z: (2e-3 * np.maximum(1 - (y**2 + z**2) / 144, 0), 0, 0), along, across - 13, across - 13
    )
    write_vti(holon.folder / "pipe.vti", values, cells=cells, spacing=1e-6, block=4096)
    run = holon.run("""
        space: {size: [40, 26, 26], origin: [0, -13, -13], periodic: [true, false, false]}
        time: {step: 0.1, steps: 100}
        flows: [{file: pipe.vti, origin: [0, -13e-6, -13e-6], length_scale: 1e6, speed_scale: 1e3}]
        types: {tracer: {state: {was: position, shear: shear_rate}}}
        start: [{add: {tracer: 2000}, in: {cylinder: {from: [0, 0, 0], to: [40, 0, 0], radius: 12}}}]
    """)
    agents = run.agents()
    r = np.hypot(*agents["was"].T[1:])
    speed, law = (agents["position"] - agents["was"])[:, 0] % 40 / 10, 2 * (1 - r**2 / 144)
    assert speed[r < 10.5] == approx(law[r < 10.5], rel=0.02)
    assert speed == approx(law, abs=0.085)  # where the profile meets the zeros beyond the wall
    assert speed.mean() == approx(law.mean(), rel=0.005)
    assert agents["position"][:, 1:] == approx(agents["was"][:, 1:], abs=1e-6)
    assert agents["shear"][r < 9.5] == approx(4 * r[r < 9.5] / 144, abs=1e-5)


def test_shear_rate_is_exact_for_a_parabola_up_to_the_edges_and_blind_to_rotation(holon):
    def formula(x, y, z):
        return y * y / 20 - 3 * y + x / 4, 3 * x + z * z / 10, x * x / 30 + y * z / 8

    axes = np.linspace(0, 18, 19), np.linspace(0, 8, 17), np.linspace(0, 6, 4)
    write_hdf5(holon.folder / "f.h5", sampled(formula, *axes), origin=0, spacing=[1, 0.5, 2])
    (x, y, z), _, shear = probed(holon, "{size: [18, 8, 6]}", "{file: f.h5}")
    squares = 2 / 16 + 2 * (y / 8) ** 2 + (y / 10) ** 2 + (x / 15) ** 2 + (z / 5 + z / 8) ** 2
    assert shear == approx(np.sqrt(squares), abs=1e-4)


@pytest.mark.parametrize("cells", [False, True])
def test_a_flat_grid_wraps_round_a_periodic_space(holon, cells):
    def vortices(x, y):
        return np.sin(x) * np.cos(y), -np.cos(x) * np.sin(y)

    axis = (np.arange(50) + cells / 2) * 2 * np.pi / 50
    if cells:
        write_vti(holon.folder / "f", sampled(vortices, axis, axis)[None], cells=True)
    else:
        write_hdf5(holon.folder / "f", sampled(vortices, axis, axis))
    space = "{size: [2 * pi, 2 * pi], origin: [-1, -20], periodic: true}"
    (x, y, *_), velocity, shear = probed(holon, space, "{file: f, origin: 0, spacing: 2 * pi / 50}")
    assert velocity[:2] == approx(np.array(vortices(x, y)), abs=0.005)
    assert shear == approx(2 * abs(np.cos(x) * np.cos(y)), abs=0.015)


def test_a_flow_and_its_shear_keep_to_their_region(holon):
    write_vti(holon.folder / "f.vti", sampled(lambda x, y, z: (0, 0, x), range(5), range(9), range(9)))
    left = "{box: {from: [0, 0, 0], to: [4, 8, 8]}}"
    flows = f"{{file: f.vti, in: {left}, speed_scale: -2}}, {{file: f.vti, from: 5, spacing: 2}}"
    (x, _, z), velocity, shear = probed(holon, "{size: 8}", flows)
    assert shear == approx(2 * (x < 4))
    assert velocity[2, z > 0.1] == approx((-2 * x * (x < 4))[z > 0.1], abs=1e-4)


def other_arrays(form):
    """For a grid of 8 points, as VTK writes them. The texts look like sections."""
    texts = ["", "POINT_DATA 3", "x" * 70, "y" * 20000, *"abcd"]

    def block(heading, count, size):
        return f"{heading}\n".encode() + (b"1 " * count if form == "ASCII" else b"\n" * size) + b"\n"

    def encoded(text):
        if form == "ASCII":
            return text.replace(" ", "%20").encode() + b"\n"
        size, kind = (1, 3) if len(text) < 64 else (2, 2) if len(text) < 1 << 14 else (4, 1)
        return (kind << 8 * size - 2 | len(text)).to_bytes(size, "big") + text.encode()

    strings = b"".join(map(encoded, texts)) + b"\n"
    return b"".join(
        [
            block("COLOR_SCALARS rgb 3", 24, 24),
            block("LOOKUP_TABLE colours 5", 20, 20),
            block("TEXTURE_COORDINATES uv 2 float", 16, 64),
            block("TENSORS6 stress double", 48, 384),
            b"METADATA\nCOMPONENT_NAMES\n\n\nzz\n\n\nxz\nINFORMATION 0\n\n",
            block("GLOBAL_IDS ids vtkIdType", 8, 32),
            b"PEDIGREE_IDS names string\n" + strings,
            b"FIELD FieldData 7\nNULL_ARRAY\nnotes 1 8 string\n" + strings,
            block("mask 3 8 bit", 24, 3),
            block("part 1 8 vtktypeint32", 8, 32),
            b"any 1 8 variant\n" + b"13 a%20b\n" * 8,
        ]
    )


@pytest.mark.parametrize("form", ["ASCII", "BINARY"])
def test_a_legacy_file_may_hold_any_other_array(holon, form):
    speeds = np.tile([0.5, 0.25, 0.125], 8)
    numbers = " ".join(map(str, speeds)).encode() if form == "ASCII" else speeds.astype(">f8").tobytes()
    (holon.folder / "f.vtk").write_bytes(
        f"# vtk DataFile Version 5.1\nflow\n{form}\nDATASET STRUCTURED_POINTS\n"
        "EXTENT 2 3 2 3 2 3\nSPACING 9 9 9\nORIGIN -18 -18 -18\nPOINT_DATA 8\n".encode()
        + other_arrays(form)
        + b"flow%20speed 3 8 double\n"
        + numbers
        + b"\n2nd 1 8 char\n"
        + b"1 " * 8
    )
    _, velocity, _ = probed(holon, "{size: 9, periodic: false}", "{file: f.vtk, array: flow speed}")
    assert np.median(velocity, axis=1) == approx([0.5, 0.25, 0.125], abs=1e-5)


def test_every_encoding_gives_the_same_flow(holon):
    values = np.random.default_rng(1).normal(size=(7, 19, 35, 3)).astype("f4")
    names = (holon.folder / f"f{number}" for number in itertools.count())
    write_hdf5(next(names), values, origin=[0, 0, 0], spacing=1)
    write_hdf5(next(names), values.astype(">f8")[None], origin=0, spacing=1)
    write_vti(next(names), values, "ascii", low=-3)
    for form, real, sizes, block in itertools.product(
        ["binary", "split", "raw", "base64"], ["<f4", ">f8"], ["u4", "u8"], [0, 1001, 1 << 20]
    ):
        write_vti(next(names), values, form, real=real, sizes=sizes, block=block)
    for form in "ASCII", "BINARY":
        write_legacy(next(names), values, form)
        write_legacy(next(names), values, form, "METADATA\nINFORMATION 0\n\nFIELD f 1\nvelocity 3 4655 float")
    kinds = range(int(next(names).name[1:]))
    run = holon.run(f"""
        space: {{size: [34, 18, 6]}}
        time: {{step: 0.1, steps: 3}}
        flows: [{", ".join(f"{{file: f{kind}, for: t{kind}}}" for kind in kinds)}]
        types: {{{", ".join(f"t{kind}: {{rules: [{{do: cohesion = shear_rate}}]}}" for kind in kinds)}}}
        start: [{", ".join(f"{{lattice: 1.9, type: t{kind}}}" for kind in kinds)}]
    """)
    agents = run.agents()
    for column in "position", "cohesion":
        by_kind = agents[column].reshape(len(kinds), -1)
        assert (by_kind == by_kind[0]).all() and len(set(by_kind[0])) > 400


@pytest.mark.parametrize("source", ["list", "pvd", "hdf5"])
def test_a_pulsing_flow_repeats_and_is_linear_between_frames(holon, source):
    times = np.array([3, 3.25, 3.5, 4, 4.5, 4.75]) if source == "pvd" else np.arange(16) / 8
    beats = 0.3 + np.sin(np.pi * times)
    frames = beats[:, None, None, None, None] * sampled(lambda x, y, z: (y, 0, 0), *[range(3)] * 3)
    names = [f"f{number}.vti" for number in range(len(frames))]
    for name, frame in zip(names, frames, strict=True):
        write_vti(holon.folder / name, frame)
    write_pvd(holon.folder / "f.pvd", dict(zip(1000 * times[::-1], names[::-1], strict=True)))
    write_hdf5(holon.folder / "f.h5", frames, origin=0, spacing=1)
    file = {"list": f"[{', '.join(names)}]", "pvd": "f.pvd, time_scale: 0.001", "hdf5": "f.h5"}[source]
    series = holon.run(f"""
        space: {{size: 2, periodic: [true, false, false]}}
        time: {{step: 0.05, steps: 100}}
        flows: [{{file: {file}, period: 2}}]
        types: {{tracer: {{}}}}
        start: [{{add: {{tracer: 20}}}}]
        measures: {{slope: sum(velocity.x) / sum(position.y), shear: mean(shear_rate)}}
        output: {{series_every: 1}}
    """).series
    expected = np.interp(series["time"], times, beats, period=2)
    assert series["slope"][1:] == approx(expected[1:], abs=1e-4)
    assert series["shear"] == approx(abs(expected), abs=1e-5)


STIRRED = """
space: {size: [39, 36, 20], periodic: [true, true, false]}
time: {step: 0.05, steps: 60}
motion: {temperature: 0.01}
flows: [{file: f.pvd, period: 1}, {file: long.h5, period: 2}]
types:
  cell: {radius: 0.5, state: {dose: shear_rate}, rules: [{when: shear_rate > 2, do: dose += shear_rate}]}
start: [{add: {cell: 1500}}]
measures: {dose: mean(dose), shear: max(shear_rate)}
"""


@pytest.mark.slow
def test_ranks_and_restarts_change_nothing_and_a_changed_frame_is_refused(holon):
    frames = 2 + np.random.default_rng(2).normal(size=(3, 21, 36, 40, 3))
    for number, frame in enumerate(frames):
        write_vti(holon.folder / f"f{number}.vti", frame, block=1 << 15)
    write_pvd(holon.folder / "f.pvd", {0: "f0.vti", 0.3: "f1.vti", 0.7: "f2.vti"})
    with h5py.File(holon.folder / "long.h5", "w") as file:  # too long for one rank to keep all its tiles
        file["velocity"] = np.random.default_rng(3).random((60, 21, 36, 40, 3), "f4")
        file.attrs.update(origin=0, spacing=1)
    one = holon.run(STIRRED)
    assert_same_course(holon.run(one.folder / "model.yaml", ranks=7), one)
    pieces = holon.run(STIRRED, "--steps", 23, ranks=2).folder
    assert_same_course(holon.run(STIRRED, "--resume", *one.as_far, ranks=3, out=pieces), one)
    write_vti(holon.folder / "f1.vti", frames[0])
    assert "frames[2] was a file with SHA-256" in holon.refusal(
        STIRRED, "--resume", "--steps", 70, out=pieces
    )


def test_the_stenosis_keeps_its_flux_and_tracers_on_their_streamlines(holon):
    agents = holon.run(f"""
        space: {{size: [240, 64, 64], origin: [0, -32, -32]}}
        time: {{step: 0.25, steps: 320}}
        regions: {{vessel: {{mesh: {ROOT}/examples/flows/stenosis.stl}}}}
        walls: [{{inside: vessel}}]
        flows: [{{file: {ROOT}/examples/flows/stenosis.vti}}]
        types: {{tracer: {{state: {{was: position}}}}}}
        start: [{{add: {{tracer: 200}}, in: {{cylinder: {{from: [20, 0, 0], to: [60, 0, 0], radius: 22}}}}}}]
    """).agents()
    felt_at = agents["position"] - 0.25 * agents["velocity"]
    (x, *across), (x_was, *across_was) = felt_at.T, agents["was"].T
    radius, radius_was = (30 - 12 * np.exp(-(((at - 100) / 25) ** 2)) for at in (x, x_was))
    share = np.hypot(*across) / radius
    assert radius.min() < 18.1
    assert share == approx(np.hypot(*across_was) / radius_was, abs=0.01)
    assert agents["velocity"][:, 0] == approx((30 / radius) ** 2 * (1 - share**2), rel=0.02)


def test_bodies_feel_a_flow_as_they_would_its_formula(holon):
    write_hdf5(holon.folder / "f.h5", np.ones((2, 2, 2, 2)) * [[[[1, 0]]], [[[3, 0]]]], origin=0, spacing=30)
    model = """
        space: {size: [30, 30], periodic: true}
        time: {step: 0.01, steps: 200}
        contacts: {stiffness: 20}
        flows: [FLOW]
        types: {cell: {radius: 0.55, cohesion: 2}}
        start: [{lattice: 1, in: {sphere: {at: [10, 15], radius: 4}}}]
        observers: {adhesion: {}}
    """
    imported = holon.run(model.replace("FLOW", "{file: f.h5, period: 8}"))
    written = holon.run(model.replace("FLOW", "{velocity: [1 + time / 2, 0]}"))
    assert imported.summary["subsumed"] > 0
    assert imported.agents()["position"] == approx(written.agents()["position"], abs=1e-3)


def cube_model(flow):
    return f"""
space: {{size: 4}}
time: {{steps: 1}}
flows: [{flow}]
types: {{probe: {PROBE}}}
start: [{{add: {{probe: 5}}}}]
"""


@pytest.fixture(scope="module")
def faulty(tmp_path_factory):
    folder = tmp_path_factory.mktemp("faulty")
    good = np.ones((5, 5, 5, 3))
    holed = good.copy()
    holed[3, 2, 1, 0] = holed[4, 4, 4, 1] = np.nan

    def spoil(name, old, new, form="raw", **options):
        write_vti(folder / name, good, form, **options)
        (folder / name).write_bytes(new.join((folder / name).read_bytes().rsplit(old, 1)))

    write_vti(folder / "good.vti", good)
    write_vti(folder / "coarse.vti", good[:3, :3, :3], spacing=2)
    write_vti(folder / "nan.vti", holed, "ascii", spacing=2)
    write_hdf5(folder / "inf.h5", [good, np.where(np.isnan(holed), -np.inf, 1)], origin=0, spacing=1)
    write_hdf5(folder / "turned.h5", good.T)
    write_hdf5(folder / "bare.h5", good)
    write_pvd(folder / "two.pvd", {0: "good.vti", 1: "good.vti"})
    write_pvd(folder / "lost.pvd", {0: "good.vti", 1: "gone.vti"})
    write_legacy(folder / "cut.vtk", good, "BINARY")
    (folder / "cut.vtk").write_bytes((folder / "cut.vtk").read_bytes()[:-4])
    spoil("few.vti", b" 1.0", b"", "ascii")
    spoil("many.vti", b" 1.0", b" 1.0 1.0", "ascii")
    spoil("word.vti", b" 1.0", b" 1;0", "ascii")
    spoil("flipped.vti", b"x\x9c", b"x\x00", block=1000)
    spoil("lines.vti", b"AACAPwAA", b"AACA\nPwAA", "binary")
    spoil("wide.vti", b'"Float32"', b'"Float64"')
    spoil("lz4.vti", b"ZLib", b"LZ4", block=1000)
    spoil("mesh.vti", b'type="ImageData"', b'type="UnstructuredGrid"')
    spoil("tilted.vti", b"Origin", b'Direction="0 1 0 1 0 0 0 0 1" Origin')
    return folder


FAULTS = {
    "file: good.vti, length_scale: 0.9": "good.vti covers x from 0 to 3.6, but the space runs from 0 to 4",
    "file: good.vti, array: U": "good.vti: there is no array 'U' of points or cells; use one of: pressure",
    "file: good.vti, array: pressure": "good.vti: array 'pressure' has 1 component; name one with 3",
    "file: [inf.h5], period: 1": "inf.h5: array 'velocity' holds -inf at point x 1, y 2, z 3 of frame 1",
    "file: turned.h5": "turned.h5: array 'velocity' has the shape (3, 5, 5, 5); make it (z, y, x, 3)",
    "file: bare.h5, origin: 0": "bare.h5 does not give the grid's spacing",
    "file: [good.vti, coarse.vti], period: 1": "coarse.vti: this frame has 3 components at the points",
    "file: two.pvd": "the flow has 2 frames; add 'period'",
    "file: two.pvd, period: 800": "the frames run from time 0 to 1, which does not suit a period of 800",
    "file: lost.pvd, period: 2": "lost.pvd:3: cannot open 'gone.vti'",
    "file: cut.vtk": "cut.vtk: array 'velocity' is cut short at byte",
    "file: few.vti": "few.vti: array 'velocity' has 374 numbers, but its grid needs 375",
    "file: many.vti": "many.vti: array 'velocity' has 376 numbers, but its grid needs 375",
    "file: word.vti": "word.vti: array 'velocity' has '1;0' for its number 375",
    "file: flipped.vti": "flipped.vti: array 'velocity' is damaged in compressed block 2",
    "file: lines.vti": "lines.vti: array 'velocity' is not unbroken base64",
    "file: wide.vti": "wide.vti: array 'velocity' has 187 numbers, but its grid needs 375",
    "file: lz4.vti": "lz4.vti:2: vtkLZ4DataCompressor is not supported",
    "file: mesh.vti": "mesh.vti:2: this is UnstructuredGrid, not VTK's ImageData",
    "file: tilted.vti": "tilted.vti:4: the grid's Direction turns it",
    "file: good.vti, velocity: [1, 0, 0]": "a flow has a 'velocity' or a 'file'",
    "file: good.vti, pressure: velocity": "array 'velocity' has 3 components; name one with 1",
}


@pytest.mark.parametrize("flow", FAULTS)
def test_check_names_the_file_and_the_fault(holon, faulty, flow):
    model = faulty / "model.yaml"
    model.write_text(cube_model(f"{{{flow}}}"))
    assert FAULTS[flow] in only_message(holon.call("check", model), 2)


def test_a_run_reports_the_first_nan_once_even_where_no_agent_goes(holon, faulty):
    message = holon.refusal(cube_model(f"{{file: {faulty}/nan.vti}}"), ranks=3)
    assert "nan.vti: array 'velocity' holds NaN at point x 1, y 2, z 3" in message
    assert "which is at [2, 4, 6]" in message


def test_check_describes_the_grid(holon, faulty):
    done = holon.call("check", holon.model(cube_model(f"{{file: {faulty}/two.pvd, period: 2}}")))
    assert "5 x 5 x 5 points" in done.stdout and "2 frames that repeat after 2" in done.stdout


def test_a_collection_and_its_frames_are_kept_with_the_run(holon):
    (holon.folder / "data").mkdir()
    for frame in range(2):
        write_vti(holon.folder / f"data/f{frame}.vti", np.full((5, 5, 5, 3), frame + 1.0))
    write_pvd(holon.folder / "data/f.pvd", {0: "f0.vti", 1: "f1.vti"})
    model = holon.model(cube_model("{file: data/f.pvd, period: 2}"))
    whole, half = holon.run(model, "--steps", 6), holon.run(model, "--steps", 3)
    shutil.rmtree(holon.folder / "data")
    assert_same_course(holon.run(half.folder / "model.yaml", "--steps", 6), whole)
    assert_same_course(holon.run(model, "--resume", "--steps", 6, out=half.folder), whole)


@pytest.mark.parametrize("how", ["link", "virtual"])
def test_a_file_that_refers_to_another_is_read_where_it_is(holon, how):
    values = np.ones((5, 5, 5, 3), "f4")
    write_hdf5(holon.folder / "numbers.h5", values)
    with h5py.File(holon.folder / "f.h5", "w") as file:
        file.attrs.update(origin=0, spacing=1)
        if how == "link":
            file["velocity"] = h5py.ExternalLink("numbers.h5", "velocity")
        else:
            layout = h5py.VirtualLayout(values.shape, "f4")
            layout[:] = h5py.VirtualSource("numbers.h5", "velocity", values.shape)
            file.create_virtual_dataset("velocity", layout)
    first = holon.run(cube_model("{file: f.h5}"), "--steps", 3)
    holon.folder = first.folder
    assert_same_course(holon.run(first.folder / "model.yaml"), first)
