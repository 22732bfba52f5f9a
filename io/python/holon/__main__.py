"""`holon report` and `holon export`, to which the C program hands its arguments."""

import argparse
import sys
from pathlib import Path
from typing import NoReturn

from ._files import Error, cause

FORMATS = {
    "csv": (".csv",),
    "h5md": (".h5md",),
    "lammps": (".lammpsdump", ".lammpstrj", ".dump"),
    "pedpy": (".h5", ".hdf5"),
    "gif": (".gif",),
    "mp4": (".mp4",),
}
ANIMATIONS = ["gif", "mp4"]
FORMATS_OF_OPTION = {
    "pad": ["lammps"],
    "floor": ["pedpy"],
    "color": ANIMATIONS,
    "view": ANIMATIONS,
    "fps": ANIMATIONS,
}


def fail(message: str, status: int) -> NoReturn:
    print(f"holon: {message}", file=sys.stderr)
    sys.exit(status)


class Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        fail(f"{message}; see {self.prog} --help", 2)


def positive(text: str) -> int:
    if not text.isdecimal() or int(text) < 1:
        raise argparse.ArgumentTypeError(f"needs a whole number above 0, not {text}")
    return int(text)


def names(text: str) -> list[str]:
    return [name.strip() for name in text.split(",")]


def make_parser() -> Parser:
    parser = Parser(
        prog="holon", description="Reports on and exports the results of holon.", allow_abbrev=False
    )
    commands = parser.add_subparsers(dest="command", required=True)

    about = "Writes DIR/report.html, one self-contained page on a run, comparison, sweep or scaling study."
    report = commands.add_parser("report", help=about, description=about, allow_abbrev=False)
    report.add_argument("folder", metavar="DIR", type=Path, help="the results")
    report.add_argument("--out", metavar="FILE", type=Path, help="write the page here instead")

    about = "Writes a run's snapshots as CSV, H5MD, a LAMMPS dump, trajectories for PedPy, or an animation."
    export = commands.add_parser("export", help=about, description=about, allow_abbrev=False)
    suffixes = ", ".join(suffix for group in FORMATS.values() for suffix in group)
    export.add_argument("folder", metavar="DIR", type=Path, help="the results of a run")
    export.add_argument("file", metavar="FILE", type=Path, help=f"its ending gives the format: {suffixes}")
    export.add_argument("--format", choices=list(FORMATS), help="the format, whatever the ending")
    export.add_argument("--frames", action="store_true", help="take the frames in place of the snapshots")
    export.add_argument("--from", dest="first", metavar="STEP", type=int, default=0, help="the first step")
    export.add_argument("--until", metavar="STEP", type=int, default=sys.maxsize, help="the last step")
    export.add_argument(
        "--every", metavar="N", type=positive, default=1, help="only steps that are multiples of N"
    )
    export.add_argument("--types", metavar="A,B", type=names, help="only agents of these types")
    export.add_argument("--overwrite", action="store_true", help="replace FILE")
    export.add_argument(
        "--pad", action="store_true", help="dump: list every agent at every step, as MDAnalysis needs"
    )
    export.add_argument("--floor", metavar="NAME", help="pedpy: the floor, if there are several")
    export.add_argument(
        "--color", metavar="BY", help="animation: a column, meta-agent or mpi-rank (default: type)"
    )
    export.add_argument("--view", metavar="AXES", help="animation: the axes across and up (default: xy)")
    export.add_argument(
        "--fps", metavar="N", type=positive, help="animation: pictures a second (default: 10)"
    )
    return parser


def settle_format(options: argparse.Namespace) -> None:
    by_ending = [name for name, suffixes in FORMATS.items() if options.file.suffix.lower() in suffixes]
    if not options.format and not by_ending:
        fail(f"{options.file}: its ending names no format; add --format with one of {', '.join(FORMATS)}", 2)
    options.format = options.format or by_ending[0]
    for option, formats in FORMATS_OF_OPTION.items():
        if getattr(options, option) and options.format not in formats:
            fail(f"{options.file}: --{option} is only for {' and '.join(formats)}; leave it out", 2)


def carry_out(options: argparse.Namespace) -> Path:
    # Each command loads only the libraries that it needs.
    if options.command == "report":
        from ._report import write_report

        return write_report(options.folder, options.out)
    from ._export import export

    settle_format(options)
    return export(options)


def main() -> None:
    options = make_parser().parse_args()
    try:
        print(carry_out(options))
    except Error as error:
        fail(str(error), 2)
    except OSError as error:
        fail(f"{error.filename or options.folder}: {cause(error)}; mend that and try again", 1)
    except KeyboardInterrupt:
        fail("interrupted; nothing was written", 1)


if __name__ == "__main__":
    main()
