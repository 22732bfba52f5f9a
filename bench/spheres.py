"""Soft spheres in a Langevin bath, against LAMMPS. Both programs are timed over all the steps."""

import re
from functools import partial
from pathlib import Path

from bench.harness import Benchmark, BenchmarkError, Peer, Setup, Timing, compare, cores, mpirun, time_holon

CELLS, LARGE_CELLS = 64, 128
STEPS = 200
SKINS = (0.4, 0.6, 0.8, 1.0)
MEASURES = ("temperature", "pressure")
TOLERANCE = 0.02
LAMMPS = Peer("lammps", "lmp", "lammps=*=cpu*mpi_openmpi*")


def time_lammps(setup: Setup, ranks: int, cells: int, skin: float) -> Timing:
    program = LAMMPS.path(setup)
    options = f"-log none -nocite -var cells {cells} -var steps {STEPS} -var skin {skin}".split()
    output = mpirun(ranks, [program, "-in", Path(__file__).with_suffix(".lmp"), *options], program.parent)
    loop = re.search(rf"^Loop time of (\S+) on {ranks} procs for (\d+) steps with (\d+) atoms", output, re.M)
    state = re.search(r"^measures: temperature (\S+) pressure (\S+)", output, re.M)
    if not loop or not state:
        raise BenchmarkError(f"LAMMPS printed no result for {ranks} ranks:\n{output}")
    measures = {"temperature": float(state[1]), "pressure": float(state[2])}
    return Timing(float(loop[1]), int(loop[2]) * int(loop[3]), measures)


def best_skin(setup: Setup, ranks: int) -> float:
    costs = {skin: time_lammps(setup, ranks, CELLS, skin).nanoseconds for skin in SKINS}
    best = min(costs, key=costs.__getitem__)
    trials = ", ".join(f"{cost:.0f} at {skin}" for skin, cost in costs.items())
    print(f"  LAMMPS's ns/agent-step by skin, with {CELLS**3:,} agents: {trials}; using {best}", flush=True)
    return best


def run(cells: int, setup: Setup) -> None:
    for ranks in (1, 2):
        print(f"spheres: {cells**3:,} agents, {STEPS} steps, {ranks} rank{'s' * (ranks > 1)}", flush=True)
        if ranks > cores():
            print("  skipped: each rank needs a core")
            continue
        lammps = partial(time_lammps, setup, ranks, cells, best_skin(setup, ranks))
        holon = partial(time_holon, setup, ranks, "spheres", STEPS, cells=cells)
        compare("LAMMPS", lammps, holon, setup.repeats, MEASURES, TOLERANCE)


BENCHMARK = Benchmark(partial(run, CELLS), [LAMMPS])
LARGE = Benchmark(partial(run, LARGE_CELLS), [LAMMPS])
