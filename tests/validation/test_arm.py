"""64-bit Arm gives the bits of x86-64. `./dev arm` cross-compiles the driver in the folder `arm`."""

import os
import subprocess
from pathlib import Path

import pytest
from system.test_invariance import CASES, ESTIMATING, LIVING, MIXTURE, SHARING, SITUATED

# The two processors differ in the sign of 0 / 0, in the least of a number and of what is none, and in
# converting what no integer holds.
EDGES = """
space: {size: [10, 10]}
time: {step: 1, steps: 4}
types:
  cell:
    radius: 0.1
    state: {zero: 0, huge: 1e30, a: false, b: false, c: false, d: false, e: 0, f: 0}
    rules:
      - do:
          - a = min(zero / zero, 1) == 1
          - b = max(1, sqrt(zero - 1)) == 1
          - c = 1 / min(zero, -zero) > 1 / max(-zero, zero)
          - d = sign(zero / zero) > 0
          - e = floor(huge * uniform(-1, 1)) + round(huge)
          - f = sin(huge) + exp(-huge) + 1 / exp(huge) + huge * 1e-300 * 1e-45 * 1e300 * 1e15
start: [{add: {cell: 50}}]
"""

MODELS = {
    "edges": EDGES,
    "estimating": ESTIMATING,
    "inertial": MIXTURE.replace("DYNAMICS", "inertial").replace("SCHEDULE", "fixed"),
    "living": LIVING.replace("SCHEDULE", "adaptive"),
    "overdamped": MIXTURE.replace("DYNAMICS", "overdamped").replace("SCHEDULE", "adaptive"),
    "sharing": SHARING,
    "situated": SITUATED,
}
RUNS = {f"{example}-{flags[-1]}": (example, flags) for example, flags in CASES} | {
    name: (text, []) for name, text in MODELS.items()
}


def run_on_arm(holon, kernels, model, flags):
    folder = Path(holon.program).parent / "arm"
    emulator = ["qemu-aarch64", "-L", "/usr/aarch64-linux-gnu", "-E", f"LD_LIBRARY_PATH={folder}/libraries"]
    argv = [*emulator, folder / "driver", holon.model(model), *map(str, flags)]
    done = subprocess.run(argv, env=os.environ | {"HOLON_SIMD": kernels}, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done.stdout.split()


@pytest.mark.parametrize("kernels", ["neon", "portable"])
@pytest.mark.parametrize("model, flags", RUNS.values(), ids=RUNS)
def test_arm_gives_the_same_answer(holon, kernels, model, flags):
    expected = holon.run(model, *flags).summary["checksum"]
    assert run_on_arm(holon, kernels, model, flags) == [kernels, expected]
