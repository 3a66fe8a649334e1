"""How close an estimate is to the true signal, in dB. Both are (samples,)."""

import numpy as np

from lingo_agent.dsp.spectra import Array

LIMIT_DB = 60.0  # differences beyond it are inaudible and would only skew a mean


def snr(truth: Array, estimate: Array) -> float:
    """The true signal's energy over the error's. A wrong level or polarity counts as error."""
    return _ratio_db(truth, np.subtract(estimate, truth, dtype=np.float64))


def si_sdr(truth: Array, estimate: Array) -> float:
    """Scale-invariant SDR: the SNR after the offsets are removed and the truth is scaled to fit best."""
    truth, estimate = (signal - signal.mean(dtype=np.float64) for signal in (truth, estimate))
    target = truth * ((truth @ estimate) / ((truth @ truth) or 1.0))
    return _ratio_db(target, estimate - target)


def _ratio_db(signal: Array, error: Array) -> float:
    wanted, unwanted = (float(np.einsum("i,i", part, part, dtype=np.float64)) for part in (signal, error))
    if not wanted or not unwanted:
        return LIMIT_DB if wanted else -LIMIT_DB
    return float(np.clip(10 * np.log10(wanted / unwanted), -LIMIT_DB, LIMIT_DB))
