"""A picture for each step, as a GIF or an MP4."""

import shutil
import subprocess
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path

import numpy as np
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from PIL import Image

from .._files import Error
from .._picture import aspect, draw, value_range
from .._snapshot import Snapshot

DOTS_PER_INCH = 100


def pictures(
    states: Sequence[Snapshot], color: str, view: str, types: Sequence[str] | None
) -> Iterator[Image.Image]:
    # One scale and one layout for all, so that nothing but the agents moves.
    limits = value_range(states, color, types) if color in states[0].agents.columns else None
    # H.264 needs an even number of pixels each way.
    height = 2 * round(50 + np.clip(300 * aspect(states[0], view), 100, 300))
    figure = Figure((9, height / DOTS_PER_INCH), DOTS_PER_INCH)
    canvas = FigureCanvasAgg(figure)
    for state in states:
        figure.clear()
        ax = figure.add_axes((0.09, 55 / height, 0.72, 1 - 95 / height))
        draw(ax, state, color, view, types, limits)
        ax.set_title(f"step {state.step:,}    time {state.time:g}", loc="left")
        canvas.draw()
        yield Image.fromarray(np.asarray(canvas.buffer_rgba())).convert("RGB")


def write_gif(path: Path, images: Iterator[Image.Image], fps: int) -> None:
    # Browsers slow down a GIF whose pictures last less than 20 ms.
    next(images).save(path, "GIF", save_all=True, append_images=images, duration=max(1000 // fps, 20), loop=0)


def write_mp4(path: Path, images: Iterator[Image.Image], fps: int) -> None:
    if not shutil.which("ffmpeg"):
        raise Error("ffmpeg", "is not on PATH, and an MP4 needs it; install it, or export a GIF")
    source = ["-f", "image2pipe", "-c:v", "ppm", "-framerate", str(fps), "-i", "-"]
    target = ["-pix_fmt", "yuv420p", "-f", "mp4", "-y", f"file:{path}"]
    with tempfile.TemporaryFile("w+") as complaints:
        encoder = subprocess.Popen(
            ["ffmpeg", "-loglevel", "error", *source, *target], stdin=subprocess.PIPE, stderr=complaints
        )
        # If it ends early, its own message says why.
        with suppress(BrokenPipeError), encoder:
            assert encoder.stdin
            for image in images:
                image.save(encoder.stdin, "PPM")
        status = encoder.wait()
        complaints.seek(0)
        # On a full disk it complains, yet exits with 0.
        if (complaint := complaints.readline()) or status:
            raise ChildProcessError(f"ffmpeg failed: {complaint or f'status {status}'}")
