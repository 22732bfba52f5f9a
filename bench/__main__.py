"""Time holon against a peer or an earlier commit, in turn and in one run. ./dev bench installs the peers."""

import argparse
import sys
from functools import partial
from pathlib import Path

from bench import (
    abstraction,
    against,
    circles,
    detail,
    diffusion,
    engine,
    fluid,
    highway,
    network,
    outbreak,
    output,
    plans,
    release,
    sites,
    spheres,
    spheroid,
    suite,
    town,
    traffic,
    viewer,
    walls,
    workloads,
)
from bench.earlier import Commit
from bench.harness import ROOT, Benchmark, BenchmarkError, Setup

BENCHMARKS: dict[str, Benchmark] = {
    "release": release.BENCHMARK,
    "release-vessel": release.VESSEL,
    "spheres": spheres.BENCHMARK,
    "spheres-large": spheres.LARGE,
    "circles": circles.BENCHMARK,
    "ranks": engine.RANKS,
    "sizes": engine.SIZES,
    "walls": walls.BENCHMARK,
    "large-agent": engine.LARGE_AGENT,
    "memory": engine.MEMORY,
    "plaque": abstraction.PLAQUE,
    "aggregation": abstraction.AGGREGATION,
    "vessel": abstraction.VESSEL,
    "overhead": abstraction.OVERHEAD,
    "sharing": detail.SHARING,
    "detail": detail.BENCHMARK,
    "town": town.BENCHMARK,
    "plans": plans.BENCHMARK,
    "sites": sites.BENCHMARK,
    "suite": suite.BENCHMARK,
    "outbreak": outbreak.BENCHMARK,
    "highway": highway.BENCHMARK,
    "spheroid": spheroid.BENCHMARK,
    "diffusion": diffusion.BENCHMARK,
    "fluid": fluid.BENCHMARK,
    "output": output.BENCHMARK,
    "long-run": output.LONG_RUN,
    "viewer": viewer.BENCHMARK,
    "network": network.BENCHMARK,
    "traffic": traffic.BENCHMARK,
}


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="./dev bench", description=__doc__)
    parser.add_argument(
        "name",
        nargs="?",
        help=f"one of {', '.join(BENCHMARKS)} (default: all, in about two and a half hours)",
    )
    parser.add_argument(
        "--against",
        metavar="COMMIT",
        help="time short workloads against this commit in place of the peers (all take about five minutes)",
    )
    parser.add_argument("--repeats", type=int, default=5, help="timed runs of each program (default: 5)")
    parser.add_argument(
        "--update-docs", action="store_true", help="traffic: rewrite the tables in docs/scaling.md"
    )
    # ./dev supplies these.
    parser.add_argument("--holon", type=Path, required=True, help=argparse.SUPPRESS)
    parser.add_argument("--cache", type=Path, required=True, help=argparse.SUPPRESS)
    parser.add_argument("--list-peers", action="store_true", help=argparse.SUPPRESS)
    arguments = parser.parse_args()
    if arguments.repeats < 1:
        parser.error("--repeats must be at least 1")
    if arguments.against is None and arguments.name not in (None, *BENCHMARKS):
        parser.error(f"there is no benchmark '{arguments.name}'; choose from {', '.join(BENCHMARKS)}")
    if arguments.against is not None and arguments.update_docs:
        parser.error("--update-docs does not go with --against")
    return arguments


def choose(name: str | None, commit_name: str | None) -> list[Benchmark]:
    if commit_name is None:
        return [BENCHMARKS[name]] if name else list(BENCHMARKS.values())
    commit = Commit.find(ROOT, commit_name)
    run = partial(against.run, commit=commit, workloads=workloads.choose(name))
    return [Benchmark(run, debian_packages=commit.debian_packages())]


def main() -> None:
    arguments = parse_arguments()
    try:
        for benchmark in choose(arguments.name, arguments.against):
            if arguments.list_peers:
                for peer in benchmark.peers:
                    print(peer.folder, peer.program, peer.spec)
                for package in benchmark.debian_packages:
                    print("debian", package)
            else:
                benchmark.run(
                    Setup(arguments.holon, arguments.cache, arguments.repeats, arguments.update_docs)
                )
    except BenchmarkError as error:
        sys.exit(f"bench: {error}")


if __name__ == "__main__":
    main()
