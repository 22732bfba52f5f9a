"""The look of a report's charts, and the curves and bands that they share."""

import base64
import io
import warnings

import numpy as np
import pandas as pd
from matplotlib import cycler
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from scipy.special import stdtrit

from .._files import Array
from .._picture import PALETTE
from .page import Chart

STYLE = {
    "axes.axisbelow": True,
    "axes.edgecolor": "#8a94a0",
    "axes.grid": True,
    "axes.prop_cycle": cycler(color=PALETTE),
    "axes.spines.right": False,
    "axes.spines.top": False,
    "axes.titlelocation": "left",
    "axes.titlesize": 10.5,
    "axes.titleweight": "bold",
    "font.size": 9,
    "grid.color": "#e8ecf0",
    "legend.frameon": False,
    "lines.linewidth": 1.5,
    # A name from a model is text, whatever dollar signs it has.
    "text.parse_math": False,
    "text.usetex": False,
    "xtick.color": "#55616f",
    "ytick.color": "#55616f",
}
WIDTH = 5.6
MOST_POINTS = 2000


def new_chart(title: str, xlabel: str = "", ylabel: str = "", height: float = 3.3) -> Axes:
    ax = Figure((WIDTH, height), layout="constrained").add_subplot()
    ax.set(title=title, xlabel=xlabel, ylabel=ylabel)
    return ax


def finish(ax: Axes, caption: str) -> Chart:
    png = io.BytesIO()
    with warnings.catch_warnings():
        # A letter that the font lacks, or a name too long to lay out, spoils no more than its label.
        warnings.simplefilter("ignore", UserWarning)
        ax.figure.savefig(png, format="png", dpi=160)
    return Chart(caption, base64.b64encode(png.getvalue()).decode(), ax.figure.get_figwidth() > WIDTH)


def legend_below(ax: Axes, columns: int = 3) -> None:
    ax.legend(loc="upper center", bbox_to_anchor=(0.5, -0.2), ncols=columns, borderpad=0)


def curve(ax: Axes, x: pd.Series, y: pd.Series, label: str = "") -> None:
    """Of a long series, only the extremes of each stretch are drawn, which looks the same."""
    values = y.to_numpy(float)
    rows = np.arange(len(values))
    if len(rows) > 2 * MOST_POINTS:
        stretches = np.array_split(rows, MOST_POINTS)
        extremes = [s[pick(values[s])] for s in stretches for pick in (np.argmin, np.argmax)]
        rows = np.unique([0, *extremes, rows[-1]])
    ax.plot(x.to_numpy()[rows], values[rows], label=label, marker="o" if len(rows) == 1 else "")


def half_interval(deviation: Array, count: Array) -> Array:
    """Of the mean, by Student's t at 95%; NaN for fewer than two values."""
    several = np.where(count > 1, count, np.nan)
    return np.asarray(stdtrit(several - 1, 0.975) * deviation / np.sqrt(several))


def band(ax: Axes, seeds: pd.DataFrame, label: str, color: str, linestyle: str, width: float) -> None:
    """The mean of the columns against the index, with its interval."""
    rows = np.unique(np.linspace(0, len(seeds) - 1, min(len(seeds), MOST_POINTS)).astype(int))
    finite = seeds.iloc[rows].replace([np.inf, -np.inf], np.nan)
    x, mean = finite.index.to_numpy(float), finite.mean(axis=1).to_numpy(float)
    half = half_interval(finite.std(axis=1).to_numpy(float), finite.count(axis=1).to_numpy())
    if np.isfinite(half).any():
        ax.fill_between(x, mean - half, mean + half, color=color, alpha=0.2, linewidth=0)
    ax.plot(x, mean, color=color, label=label, linestyle=linestyle, linewidth=width)


def stretch_rows(rows: int) -> int:
    return max(rows // 300, 1)


def milliseconds_per_step(timing: pd.DataFrame, stretch: int) -> pd.Series:
    """By step, as means over stretches of rows, since single steps are mostly noise."""
    stretches = timing.groupby((np.arange(len(timing)) - 1) // stretch)
    seconds, ends = stretches["step_seconds"].sum(), stretches["step"].max()
    return (1000 * seconds / ends.diff()).set_axis(ends).iloc[1:]
