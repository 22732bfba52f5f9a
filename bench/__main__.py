"""Time holon against a peer, in turn and in one run. Start it with ./dev bench, which installs the peers."""

import argparse
import sys
from pathlib import Path

from bench import (
    abstraction,
    circles,
    detail,
    engine,
    highway,
    output,
    sites,
    spheres,
    spheroid,
    town,
    traffic,
    viewer,
)
from bench.harness import Benchmark, BenchmarkError, Setup

BENCHMARKS: dict[str, Benchmark] = {
    "spheres": spheres.BENCHMARK,
    "spheres-large": spheres.LARGE,
    "circles": circles.BENCHMARK,
    "ranks": engine.RANKS,
    "sizes": engine.SIZES,
    "memory": engine.MEMORY,
    "plaque": abstraction.PLAQUE,
    "aggregation": abstraction.AGGREGATION,
    "vessel": abstraction.VESSEL,
    "overhead": abstraction.OVERHEAD,
    "sharing": detail.SHARING,
    "detail": detail.BENCHMARK,
    "town": town.BENCHMARK,
    "sites": sites.BENCHMARK,
    "highway": highway.BENCHMARK,
    "spheroid": spheroid.BENCHMARK,
    "output": output.BENCHMARK,
    "long-run": output.LONG_RUN,
    "viewer": viewer.BENCHMARK,
    "traffic": traffic.BENCHMARK,
}


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="./dev bench", description=__doc__)
    parser.add_argument(
        "name",
        nargs="?",
        choices=BENCHMARKS,
        help="one benchmark (default: all, in about two and a half hours)",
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
    return arguments


def main() -> None:
    arguments = parse_arguments()
    chosen = [BENCHMARKS[arguments.name]] if arguments.name else list(BENCHMARKS.values())
    try:
        for benchmark in chosen:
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
