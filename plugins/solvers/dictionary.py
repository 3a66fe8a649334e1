"""One channel: supervised NMF with a dictionary for each organ, and no network."""

from pathlib import Path

import numpy as np
from numpy.random import Generator
from pydantic import BaseModel, Field, FilePath

from lingo_agent import Readers, Recording, Separation, Solver, hookimpl
from lingo_agent.dsp import Array, in_pieces, istft, refine, stft
from lingo_agent_plugins.shared.dictionaries import BINS, HOP, RATE, WINDOW, learn, patches, read, save, unstacked
from lingo_agent_plugins.weights import FOLDER


class Parameters(BaseModel, extra="forbid", frozen=True):
    file: FilePath | None = Field(None, description="Dictionaries of your own, from `lingo-agent fit`.")
    iterations: int = Field(15, ge=2, le=100, description="NMF updates; many let one organ's spectra mimic the other.")
    exponent: float = Field(1.5, ge=1, le=4, description="Of the mask; 2 is a Wiener filter, more is more decisive.")
    balance_db: float = Field(0, ge=-10, le=10, description="Above 0 gives doubtful sound to the heart.")


def solve(recording: Recording, parameters: Parameters, rng: Generator) -> Separation:
    """NMF with learned heart and lung spectra, which can be fitted to your own stethoscope."""
    heart_W, lung_W = read(Path(parameters.file or FOLDER / "dictionary.npz"))
    W, split = np.c_[heart_W, lung_W], heart_W.shape[1]

    def heart(piece: Array) -> Array:
        spectrum = stft(piece, WINDOW, HOP)
        matrix = patches(spectrum)
        H = np.ones((W.shape[1], matrix.shape[1]))
        _, H = refine(matrix, W, H * matrix.mean(), iterations=parameters.iterations, fixed=W.shape[1])
        odds = (unstacked(heart_W @ H[:split]) + 1e-9) / (unstacked(lung_W @ H[split:]) + 1e-9)
        log_odds = parameters.exponent * np.log(odds) + parameters.balance_db * np.log(10) / 10
        spectrum[:, :BINS] *= 0.5 + 0.5 * np.tanh(log_odds / 2)
        spectrum[:, BINS:] = 0
        return istft(spectrum, len(piece), HOP)

    return recording.separation(in_pieces(heart, recording.working(RATE)[0], 16 * RATE, RATE), RATE)


def fit(hearts: Readers, lungs: Readers, path: Path, rng: Generator) -> dict[str, Path]:
    save(path, *(learn((clean().working(RATE)[0] for clean in organ), len(organ), rng) for organ in (hearts, lungs)))
    return {"file": path}


@hookimpl
def lingo_solvers() -> list[Solver]:
    return [Solver("dictionary", Parameters, solve, suits=lambda recording: 0.24, fit=fit)]
