"""The words by which rules read a flow's velocity, pressure and shear."""

import h5py
import numpy as np
import pytest
from pytest import approx
from test_flow_files import sampled, write_hdf5, write_legacy, write_vti


def read(holon, flows, word, more="", ranks=1):
    """Where agents are, and what they read there. They have no drag, and so stay."""
    agents = holon.run(
        f"""
space: {{size: 4}}
time: {{step: 0.5, steps: 2}}
motion: {{dynamics: inertial}}
flows: [{flows}]
types: {{probe: {{state: {{first: {word}, seen: {word}}}, rules: [{{do: seen = {word}}}]}}}}
start: [{{add: {{probe: 300}}}}]
{more}
""",
        ranks=ranks,
    ).agents()
    return agents["position"].T, agents["seen"].T


def shear_by_differences(velocity, point, step=1e-6):
    gradient = np.array(
        [
            (np.array(velocity(*(point + shift[:, None]))) - velocity(*(point - shift[:, None]))) / (2 * step)
            for shift in step * np.eye(3)
        ]
    )
    return np.sqrt(((gradient + gradient.transpose(1, 0, 2)) ** 2).sum(axis=(0, 1)) / 2)


NUMPY = vars(np) | {"min": np.minimum, "max": np.maximum, "asin": np.arcsin, "acos": np.arccos}
NUMPY |= {"atan2": np.arctan2, "length": lambda parts: np.linalg.norm(parts, axis=0)}


@pytest.mark.parametrize(
    "parts",
    [
        "X * Y - Z / (1 + X), sin(X) * cos(Y) + tan(Z / 4), exp(-Y) + log(1 + X * Z)",
        "sqrt(X + Y) + abs(Z - 2), (1 + X) ** Y / 50 + max(Z - 1, 0) ** 1.5, tanh(X - Y) + min(X, Z * Y)",
        "asin(X / 5) + acos(Y / 5), atan2(Y + 1, Z - 2) + X % (1 + Y), length([X, Y, Z - 2]) + floor(X)",
    ],
)
def test_an_expression_has_the_shear_of_its_derivatives(holon, parts):
    written = parts.replace("X", "position.x").replace("Y", "position.y").replace("Z", "position.z")
    point, shear = read(holon, f'{{velocity: "[{written}]"}}', "fluid.shear_rate")
    expected = shear_by_differences(lambda x, y, z: eval(parts, NUMPY | {"X": x, "Y": y, "Z": z}), point)
    assert shear == approx(expected, rel=1e-5)


def test_a_profile_by_the_distance_to_a_region_has_shear(holon):
    flow = '{velocity: "[0, 0, distance_to(rod) ^ 2]"}'
    rod = "regions: {rod: {cylinder: {from: [0, 0, -1], to: [0, 0, 5], radius: 0.01}}}"
    (x, y, _), shear = read(holon, flow, "shear_rate", rod)
    assert shear == approx(2 * (np.hypot(x, y) - 0.01), abs=1e-5)


def test_flows_add_up_before_their_shear_is_taken(holon):
    axis = np.arange(5.0)
    write_hdf5(
        holon.folder / "f.h5", sampled(lambda x, y, z: (y, 2 * y, x), axis, axis, axis), origin=0, spacing=1
    )
    flows = """{file: f.h5}, {velocity: "[0, -position.x, 0]", in: {box: {from: [0, 0, 0], to: [2, 4, 4]}}},
      {velocity: "[time, 0, 0]"}, {velocity: "[position.z, 0, 0]", from: 3}"""
    (x, y, _), velocity = read(holon, flows, "fluid.velocity", ranks=2)
    assert velocity == approx(np.array([y + 1, 2 * y - x * (x < 2), x]), abs=1e-6)
    (x, _, _), shear = read(holon, flows, "shear_rate")
    assert shear == approx(np.sqrt(8 + 1 + (x >= 2)), abs=1e-6)


@pytest.mark.parametrize("name", ["f.h5", "f.vti", "f.vtk"])
def test_pressures_come_from_files_and_expressions(holon, name):
    axis = np.arange(5.0)
    values = sampled(lambda x, y, z: (x - 2 * y + 3 * z, 0, 0), axis, axis, axis)
    write_vti(holon.folder / "f.vti", values)
    write_legacy(holon.folder / "f.vtk", values, "BINARY")
    with h5py.File(holon.folder / "f.h5", "w") as file:
        file.update(velocity=values, pressure=values[..., 0])
        file.attrs.update(origin=0, spacing=1)
    flows = f"""{{file: {name}, pressure: pressure, pressure_scale: 10}}, {{velocity: [1, 0, 0]}},
      {{velocity: [1, 0, 0], pressure: position.x ^ 2}}"""
    (x, y, z), pressure = read(holon, flows, "fluid.pressure")
    assert pressure == approx(10 * (x - 2 * y + 3 * z) + x**2, abs=1e-5)


@pytest.mark.parametrize(
    ("flows", "word", "cause"),
    [
        ("", "shear_rate", "'shear_rate' is that of a flow, and there is none"),
        ("{velocity: [1, 0]}", "fluid.pressure", "a velocity alone gives no 'fluid.pressure'"),
        ("{velocity: [1, 0]}", "fluid.presure", "did you mean 'pressure'"),
        ("{velocity: 2 * fluid.velocity}", "1", "a flow cannot depend on its own 'fluid.velocity'"),
    ],
)
def test_what_no_flow_has_is_refused(holon, flows, word, cause):
    assert cause in holon.refusal(f"""
        space: {{size: [4, 4]}}
        time: {{steps: 1}}
        flows: [{flows}]
        types: {{probe: {{}}}}
        measures: {{seen: mean({word})}}
    """)


def test_a_models_own_fluid_keeps_its_meaning(holon):
    run = holon.run("""
        space: {size: [4, 4]}
        time: {steps: 1}
        types: {probe: {state: {fluid: [3, 4]}}}
        start: [{add: {probe: 1}}]
        measures: {seen: mean(fluid.y)}
    """)
    assert run.measures["seen"] == 4
