"""PNG pictures of a benchmark's tables."""

import io
from collections.abc import Mapping, Sequence

import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from lingo_agent.bench.output import Cell, Estimate, Row
from lingo_agent.dsp import Array, power, rms, stft
from lingo_agent.simulator import RATE

SHOWN_HZ, RANGE_DB = 1000, 70


def chart(
    rows: Sequence[Row],
    panel: str | None,
    x: str,
    ys: Sequence[str],
    label: str,
    series: str = "",
    scale: str = "linear",
) -> bytes:
    """A panel for each value of column `panel`. In it, a line for each of `ys`, or for each value of `series`.

    Text in column `x` is spaced evenly and gives dots without a line.
    """
    panels = list(dict.fromkeys(row[panel] if panel else "" for row in rows))
    figure = Figure((1 + 4.2 * len(panels), 4), layout="constrained")
    for axes, title in zip(figure.subplots(1, len(panels), squeeze=False)[0], panels, strict=True):
        inside = [row for row in rows if not panel or row[panel] == title]
        words = isinstance(inside[0][x], str)
        for group in dict.fromkeys(row.get(series) for row in inside):
            shown = [row for row in inside if row.get(series) == group]
            for y in ys:
                value, low, high = np.array([_interval(row.get(y)) for row in shown]).T
                style, name = "o" if words else "o-", _verbatim(group or y)
                places = [_verbatim(row[x]) if words else row[x] for row in shown]
                axes.errorbar(np.array(places), value, [value - low, high - value], fmt=style, capsize=3, label=name)
        axes.set(title=_verbatim(title), xlabel=x, ylabel=label, yscale=scale)
        axes.grid(alpha=0.3)
        if words:
            axes.tick_params("x", rotation=90)
        else:
            axes.xaxis.set_major_locator(MaxNLocator(integer=True))
    axes.legend()
    return _png(figure)


def sounds(rows: Mapping[str, Mapping[str, Array]]) -> bytes:
    """A waveform and a spectrogram of each sound, all on the scale of the first."""
    figure = Figure((14, 1.7 * len(rows)), layout="constrained")
    first = next(iter(next(iter(rows.values())).values()))
    seconds, reach, top = len(first) / RATE, 1.1 * np.abs(first).max(), _decibels(first, rms(first)).max()
    for line, (title, parts) in zip(figure.subplots(len(rows), 4), rows.items(), strict=True):
        for waveform, picture, (name, sound) in zip(line[::2], line[1::2], parts.items(), strict=False):
            waveform.plot(np.arange(len(sound)) / RATE, sound, linewidth=0.4)
            waveform.set(title=f"{title}: {name}", xlim=(0, seconds), ylim=(-reach, reach), yticks=[])
            extent, levels = (0, seconds, 0, RATE / 2), _decibels(sound, rms(first))
            picture.imshow(levels, "magma", aspect="auto", origin="lower", extent=extent, vmin=top - RANGE_DB, vmax=top)
            picture.set(ylim=(0, SHOWN_HZ), ylabel="Hz")
        for unused in line[2 * len(parts) :]:
            unused.set_axis_off()
    figure.supxlabel("seconds")
    return _png(figure)


def _decibels(sound: Array, level: float) -> Array:
    return np.asarray(10 * np.log10(power(stft(sound / level)).T + 1e-12))


def _interval(cell: Cell) -> Estimate:
    value = cell if isinstance(cell, int | float) else np.nan
    return cell if isinstance(cell, Estimate) else Estimate(value, value, value)


def _verbatim(cell: Cell) -> str:
    return str(cell).replace("$", r"\$")


def _png(figure: Figure) -> bytes:
    figure.savefig(file := io.BytesIO(), format="png", dpi=110)
    return file.getvalue()
