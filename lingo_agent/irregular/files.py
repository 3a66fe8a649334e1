"""The files of a decomposition."""

import io
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from scipy.io import wavfile

from lingo_agent.dsp.spectra import Array
from lingo_agent.irregular.decomposition import Decomposition
from lingo_agent.irregular.picture import picture
from lingo_agent.report.folder import Content, Ledger, write

PICTURE, TABLE = "points.png", "points.csv"
ROWS_AT_ONCE = 10_000


def names(components: int) -> list[str]:
    return [*(f"component-{number}.wav" for number in range(1, components + 1)), PICTURE, TABLE]


def save(decomposition: Decomposition, folder: Path, inputs: list[Path]) -> Path:
    """Write every file of `names`, and return the folder."""
    sounds: list[Content] = [_wav(source, decomposition.rate) for source in decomposition.sources]
    files = dict(zip(names(len(sounds)), [*sounds, _png(decomposition), _table(decomposition)], strict=True))
    write(folder, files, inputs)
    # Spare components of an earlier run would pass for parts of this one.
    ledger, protected = Ledger.of(folder), {file.resolve() for file in inputs}
    for file in folder.glob("component-*.wav"):
        if file.name not in files and file.resolve() not in protected and ledger.holds(file):
            file.unlink()
    return folder


def _wav(source: Array, rate: int) -> Iterator[bytes]:
    file = io.BytesIO()
    wavfile.write(file, rate, source)
    yield file.getvalue()


def _png(decomposition: Decomposition) -> Iterator[bytes]:
    file = io.BytesIO()
    picture(decomposition).savefig(file, format="png", dpi=110)
    yield file.getvalue()


def _table(decomposition: Decomposition) -> Iterator[str]:
    (hz, seconds, energy, _), shares = decomposition.points, decomposition.shares
    numbers = range(1, shares.shape[1] + 1)
    yield "time_s,frequency_hz,energy,component" + "".join(f",share_{number}" for number in numbers) + "\n"
    row, order = "%.5f,%.3f,%.4g,%d" + ",%.4f" * len(numbers) + "\n", np.argsort(seconds, kind="stable")
    for first in range(0, len(order), ROWS_AT_ONCE):
        part = order[first : first + ROWS_AT_ONCE]
        values = np.column_stack([seconds[part], hz[part], energy[part], shares[part].argmax(axis=1) + 1, shares[part]])
        yield row * len(part) % tuple(values.ravel().tolist())
