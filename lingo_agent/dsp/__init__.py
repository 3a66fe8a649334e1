"""The numerics that plugins share. Time is the last axis of every signal."""

from lingo_agent.dsp.factorise import divergence, nmf, random_start, refine, refine_layers
from lingo_agent.dsp.hum import hum
from lingo_agent.dsp.metrics import LIMIT_DB, si_sdr, snr
from lingo_agent.dsp.network import run_network
from lingo_agent.dsp.periodicity import (
    autocorrelation,
    curve_heart_likeness,
    curve_period,
    envelope,
    heart_likeness,
    period,
)
from lingo_agent.dsp.pieces import in_pieces
from lingo_agent.dsp.psd import BAND_HZ, centroid_hz, fundamental_hz, welch
from lingo_agent.dsp.spectra import Array, band_gain, band_pass, hann, istft, power, resample, rms, runs, stft

__all__ = [
    "BAND_HZ",
    "LIMIT_DB",
    "Array",
    "autocorrelation",
    "band_gain",
    "band_pass",
    "centroid_hz",
    "curve_heart_likeness",
    "curve_period",
    "divergence",
    "envelope",
    "fundamental_hz",
    "hann",
    "heart_likeness",
    "hum",
    "in_pieces",
    "istft",
    "nmf",
    "period",
    "power",
    "random_start",
    "refine",
    "refine_layers",
    "resample",
    "rms",
    "run_network",
    "runs",
    "si_sdr",
    "snr",
    "stft",
    "welch",
]
