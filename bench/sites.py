"""The museum at a thousand times its paper's size, and Schelling's model against Mesa."""

import json
import statistics
import subprocess
from functools import partial
from pathlib import Path

from bench.harness import Benchmark, BenchmarkError, Peer, Setup, Timing, compare, cores, time_holon

SCALE, MUSEUM_STEPS = 1000, 300
SIDE, SCHELLING_STEPS = 300, 50
# Mesa's agents act in turn and holon's at once, so the two sort themselves at slightly different rates.
TOLERANCE = 0.05
MESA = Peer("mesa", "python", "mesa>=3.2")


def time_mesa(setup: Setup) -> Timing:
    script = Path(__file__).with_name("schelling_mesa.py")
    # Isolated, or the other files here would hide modules of their names.
    words = [str(MESA.path(setup)), "-I", str(script), str(SIDE), str(SCHELLING_STEPS)]
    result = subprocess.run(words, stdin=subprocess.DEVNULL, capture_output=True, text=True)
    if result.returncode != 0:
        raise BenchmarkError(f"Mesa failed:\n{result.stderr}")
    seconds, agent_steps, alike = json.loads(result.stdout)
    return Timing(seconds, agent_steps, {"alike": alike})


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


BENCHMARK = Benchmark(run, [MESA])
