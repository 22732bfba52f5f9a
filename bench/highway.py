"""An hour on a highway against SUMO, and a million vehicles on a grid from SUMO's netgenerate."""

import re
import statistics
import subprocess
import tempfile
from functools import partial
from pathlib import Path

from bench.harness import (
    Benchmark,
    BenchmarkError,
    Setup,
    Timing,
    cores,
    print_ratio,
    print_timings,
    require_same_measures,
    take_turns,
    time_holon,
)

HERE = Path(__file__).parent
SECONDS, STEP = 3600, 0.25
MEASURES, TOLERANCE = ["arrivals", "speed"], 0.1
GRID_SIDE, GRID_STEPS = 120, 400

SUMO_INPUTS = {
    "nodes.xml": '<nodes><node id="a" x="0" y="0"/><node id="b" x="11000" y="0"/></nodes>',
    "edges.xml": '<edges><edge id="ab" from="a" to="b" numLanes="3" speed="36.1"/></edges>',
    "routes.xml": f"""<routes>
      <vType id="idm" carFollowModel="IDM" length="5" minGap="2.5" accel="2.6" decel="4.5" tau="1.5"
             speedFactor="normc(0.85,0.1,0.5,1.3)"/>
      <flow id="all" type="idm" from="ab" to="ab" end="{SECONDS}" vehsPerHour="3000"
            departLane="free" departSpeed="max"/>
    </routes>""",
}


def call(folder: Path, command: str) -> str:
    """Without `-X never`, SUMO's programs would fetch their schemas."""
    result = subprocess.run(
        [*command.split(), "-X", "never"],
        cwd=folder,
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
    )
    if result.returncode != 0:
        raise BenchmarkError(f"{command} failed:\n{result.stdout}{result.stderr}")
    return result.stdout


def time_sumo(folder: Path) -> Timing:
    report = call(
        folder,
        f"sumo --xml-validation.net never -n road.net.xml -r routes.xml --step-length {STEP} --end {SECONDS} "
        "--no-step-log --duration-log.statistics",
    )
    seconds, rate, arrivals, speed = (
        float(re.findall(rf"{label}([\d.]+)", report)[0])
        for label in ("Duration: ", "UPS: ", "avg of ", " Speed: ")
    )
    return Timing(seconds, round(seconds * rate), {"arrivals": arrivals, "speed": speed})


def run_highway(setup: Setup, folder: Path) -> None:
    print("highway: 11 km of 3 lanes, 3,000 vehicles an hour for an hour, 1 rank", flush=True)
    for name, text in SUMO_INPUTS.items():
        (folder / name).write_text(text)
    call(folder, "netconvert -n nodes.xml -e edges.xml -o road.net.xml")
    holon = partial(
        time_holon, setup, 1, HERE / "highway.yaml", round(SECONDS / STEP), network=folder / "road.net.xml"
    )
    timings = take_turns({"SUMO": partial(time_sumo, folder), "holon": holon}, setup.repeats)
    print_timings(timings, MEASURES)
    require_same_measures(timings["holon"][-1], timings["SUMO"][-1], MEASURES, TOLERANCE)
    print_ratio("holon makes {}x SUMO's vehicle updates a second", timings["SUMO"], timings["holon"])


def run_grid(setup: Setup, folder: Path) -> None:
    ranks = min(2, cores())
    print(
        f"grid: {GRID_SIDE} by {GRID_SIDE} junctions with lights, {GRID_STEPS} steps, {ranks} ranks",
        flush=True,
    )
    call(
        folder,
        f"netgenerate -g --grid.number {GRID_SIDE} --grid.length 400 -L 2 -j traffic_light -o grid.net.xml",
    )
    runs = [
        time_holon(setup, ranks, HERE / "highway_grid.yaml", GRID_STEPS, network=folder / "grid.net.xml")
        for _ in range(setup.repeats)
    ]
    rates = [run.agent_steps / run.seconds / 1e6 for run in runs]
    vehicles, spread = runs[0].agent_steps // GRID_STEPS, f"{min(rates):.1f} to {max(rates):.1f}"
    print(f"  {vehicles:,} vehicles make {statistics.median(rates):.1f} million updates a second ({spread})")
    print(f"  their mean speed at the end is {runs[0].measures['speed']:.1f} m/s")


def run(setup: Setup) -> None:
    with tempfile.TemporaryDirectory(prefix="holon-bench-") as folder:
        run_highway(setup, Path(folder))
        run_grid(setup, Path(folder))


BENCHMARK = Benchmark(run, debian_packages=["sumo"])
