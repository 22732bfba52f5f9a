"""The museum at a thousand times its paper's size, Schelling's model against Mesa, and turns on a scale-free
graph against plain Python."""

import json
import random
import statistics
import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path

from bench.harness import Benchmark, BenchmarkError, Peer, Setup, Timing, compare, cores, time_holon

SCALE, MUSEUM_STEPS = 1000, 300
SIDE, SCHELLING_STEPS = 300, 50
# Mesa's agents act in turn and holon's at once, so the two sort themselves at slightly different rates.
TOLERANCE = 0.05
MESA = Peer("mesa", "python", "mesa>=3.2")
# The sites of each graph, with the steps on it; and the share of the sites that each model fills.
GRAPHS = {10**4: 50, 10**5: 20, 10**6: 5}
DENSITIES = {"voter": 1, "epidemic": 1, "moving": 0.7}
# The voters' share drifts by chance.
TURNS_TOLERANCE = 0.25


def time_mesa(setup: Setup) -> Timing:
    script = Path(__file__).with_name("schelling_mesa.py")
    # Isolated, or the other files here would hide modules of their names.
    words = [str(MESA.path(setup)), "-I", str(script), str(SIDE), str(SCHELLING_STEPS)]
    result = subprocess.run(words, stdin=subprocess.DEVNULL, capture_output=True, text=True)
    if result.returncode != 0:
        raise BenchmarkError(f"Mesa failed:\n{result.stderr}")
    seconds, agent_steps, alike = json.loads(result.stdout)
    return Timing(seconds, agent_steps, {"alike": alike})


def write_scale_free_graph(folder: Path, sites: int, arcs_each: int = 3) -> None:
    """By Barabási and Albert's preferential attachment."""
    choice = random.Random(1).choice
    ends: list[int] = []
    for site in range(arcs_each, sites):
        others = set(range(arcs_each)) if site == arcs_each else set()
        while len(others) < arcs_each:
            others.add(choice(ends))
        ends += [end for other in others for end in (site, other)]
    (folder / "nodes.csv").write_text("id\n" + "".join(f"{site}\n" for site in range(sites)))
    arcs = zip(ends[::2], ends[1::2], strict=True)
    (folder / "arcs.csv").write_text("from,to\n" + "".join(f"{one},{other}\n" for one, other in arcs))


def time_python(*arguments: object) -> Timing:
    words = [sys.executable, "-I", str(Path(__file__).with_name("turns_python.py")), *map(str, arguments)]
    seconds, agent_steps, share = json.loads(subprocess.run(words, capture_output=True, check=True).stdout)
    return Timing(seconds, agent_steps, {"share": share})


def compare_turns(setup: Setup, folder: Path, sites: int, steps: int) -> None:
    write_scale_free_graph(folder, sites)
    files = {"nodes": folder / "nodes.csv", "arcs": folder / "arcs.csv"}
    for kind, density in DENSITIES.items():
        print(f"turns, {kind}: {sites:,} sites of a scale-free graph, {steps} steps, 1 rank", flush=True)
        options = {"agents": round(density * sites), "votes": kind == "voter", "moves": kind == "moving"}
        holon = partial(
            time_holon, setup, 1, Path(__file__).with_name("turns.yaml"), steps, **files, **options
        )
        python = partial(time_python, files["arcs"], sites, density, steps, kind)
        compare("plain Python", python, holon, setup.repeats, ["share"], TURNS_TOLERANCE)


def run(setup: Setup) -> None:
    ranks = min(2, cores())
    print(f"museum: {SCALE:,} times the paper's size, {MUSEUM_STEPS} steps, {ranks} ranks", flush=True)
    runs = [time_holon(setup, ranks, "museum", MUSEUM_STEPS, scale=SCALE) for _ in range(setup.repeats)]
    rates = [MUSEUM_STEPS / run.seconds for run in runs]
    spread = f"{min(rates):.1f} to {max(rates):.1f} over {len(rates)} runs"
    agents = runs[0].agent_steps // MUSEUM_STEPS
    print(f"  {agents:,} agents make {statistics.median(rates):.1f} steps a second ({spread})")
    print(f"schelling: {SIDE**2:,} sites, {SCHELLING_STEPS} steps, 1 rank", flush=True)
    holon = partial(time_holon, setup, 1, "schelling", SCHELLING_STEPS, side=SIDE)
    compare("Mesa", partial(time_mesa, setup), holon, setup.repeats, ["alike"], TOLERANCE)
    with tempfile.TemporaryDirectory(prefix="holon-bench-") as folder:
        for sites, steps in GRAPHS.items():
            compare_turns(setup, Path(folder), sites, steps)


BENCHMARK = Benchmark(run, [MESA])
