"""The numerics that plugins share. Time is the last axis of every signal."""

from lingo_agent.dsp.hum import hum
from lingo_agent.dsp.network import run_network
from lingo_agent.dsp.pieces import in_pieces
from lingo_agent.dsp.spectra import Array, band_gain, band_pass, hann, istft, power, resample, rms, runs, stft

__all__ = [
    "Array",
    "band_gain",
    "band_pass",
    "hann",
    "hum",
    "in_pieces",
    "istft",
    "power",
    "resample",
    "rms",
    "run_network",
    "runs",
    "stft",
]
