"""`holon export`: chooses the steps, and hands them to a format's writer."""

from argparse import Namespace
from pathlib import Path

from .._files import Error, whole_file
from .._folders import open_folder
from .._run import Run
from .._snapshot import Snapshot
from .csv_table import write_csv
from .h5md import write_h5md
from .lammps import write_dump
from .pedpy import write_pedpy


def chosen_states(options: Namespace) -> list[Snapshot]:
    run = open_folder(options.folder)
    if not isinstance(run, Run):
        raise Error(run.path, "holds several runs; name the folder of one")
    # A lone snapshot is the run's end, where a building is empty, and a resumed run has one for each end.
    is_motion = options.format in ("pedpy", "gif", "mp4")
    too_few = len(run.frames) if options.format == "pedpy" else 2
    takes_frames = options.frames or (is_motion and run.frames and len(run.snapshots) < too_few)
    states = run.frames if takes_frames else run.snapshots or run.frames
    if not states:
        how = "`output: {frames: {every: N}}`" if options.frames else "--snapshot-every N"
        raise Error(run.path, f"has no {'frames' if options.frames else 'snapshots'}; run with {how}")
    chosen = [s for s in states if options.first <= s.step <= options.until and s.step % options.every == 0]
    if not chosen:
        held = f"{len(states)} from step {states[0].step} to {states[-1].step}"
        raise Error(run.path, f"has none of the chosen steps, but {held}; change --from, --until or --every")
    for state in chosen:
        # A resumed run may have changed what it writes.
        if state.agents.columns != chosen[0].agents.columns:
            raise Error(state.path, f"has other columns from step {state.step}; use --from or --until")
    return chosen


def export(options: Namespace) -> Path:
    path: Path = options.file
    states = chosen_states(options)
    if path.is_dir():
        raise Error(path, "is a folder; name a file")
    if path.exists() and not options.overwrite:
        raise Error(path, "exists; add --overwrite to replace it")
    if options.format != "csv":
        states[0].agents._check(["position"])
    with whole_file(path) as part:
        if options.format == "csv":
            write_csv(part, states, options.types)
        elif options.format == "h5md":
            write_h5md(part, states, options.types)
        elif options.format == "lammps":
            write_dump(part, states, options.types, options.pad)
        elif options.format == "pedpy":
            write_pedpy(part, states, options.types, options.folder, options.floor)
        else:
            from .animation import pictures, write_gif, write_mp4

            images = pictures(states, options.color or "type", options.view or "xy", options.types)
            (write_gif if options.format == "gif" else write_mp4)(part, images, options.fps or 10)
    return path
