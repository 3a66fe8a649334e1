"""The signs of a good separation that the blind score reads. Training and inference share this file."""

from dataclasses import dataclass

import numpy as np

from lingo_agent import Recording
from lingo_agent.dsp import Array, power, rms, si_sdr, stft
from lingo_agent_plugins.shared.channels import local_mean
from lingo_agent_plugins.shared.prior import PASS_RATES, Passes, heart_mask
from lingo_agent_plugins.shared.prior_features import HOP, WINDOW
from lingo_agent_plugins.shared.review import entanglement


@dataclass(frozen=True)
class Expectation:
    """What the prior makes of one piece of `recording.working`. `mixture` and `heart` are divided by `level`."""

    mixture: Array
    heart: Array
    level: np.float32
    context: list[float]

    @classmethod
    def of(cls, recording: Recording, piece: Array) -> Expectation:
        passes, level, channels = Passes.of(recording, piece), np.float32(rms(piece) + 1e-6), recording.channels
        piece, heart, (spectrum, mask) = piece / level, passes.heart(len(PASS_RATES)) / level, passes.answer()
        doubt = np.average(mask.real * (1 - mask.real), weights=power(spectrum) + 1e-20)
        levels = [_db(rms(heart) ** 2), _db(rms(piece - heart) ** 2), _db(doubt)]
        return cls(piece, heart, level, [*levels, 20.0 * (channels > 1), 3.0 * min(channels, 7)])

    def signs(self, parts: Array) -> Array:
        """Of a heart and a lung, (2, samples) at the working level. Signs are in dB or the like, divided by 20."""
        parts = parts / self.level
        guides = self.heart, self.mixture - self.heart, self.mixture
        agreement = [si_sdr(guide, part) for guide in guides for part in parts]
        levels = [_db(rms(signal) ** 2) for signal in (*parts, self.mixture - parts.sum(axis=0))]
        units = np.stack([part / np.float32(rms(part) + 1e-9) for part in parts])
        # These need no prior to be right, so a solver that beats the prior can score above it.
        independence = [*_leaks(units), 2 * _db(entanglement(units))]
        purity = [*_foreign(units[0], is_heart=True), *_foreign(units[1], is_heart=False)]
        return np.array([*agreement, *levels, *independence, *purity, *self.context], np.float32) / 20


def _db(ratio: float | Array) -> float:
    return float(10 * np.log10(ratio + 1e-7))


def _foreign(part: Array, is_heart: bool) -> list[float]:
    """The share of a part that the prior gives to the other organ, by energy and by magnitude."""
    spectrum, mask = heart_mask(part)
    other, energy = np.abs(is_heart - mask.real), power(spectrum) + 1e-20
    return [_db(np.average(other, weights=weights)) for weights in (energy, np.sqrt(energy))]


def _leaks(units: Array) -> list[float]:
    """How much of each part is in the other: with one gain for all bands, and with a gain for each.

    It shows best where the other is quiet, so that is where the regression puts its weight.
    """
    spectra = stft(units, WINDOW, 2 * HOP)
    energy, found = power(spectra), []
    cross, variance = spectra[0] * spectra[1].conj(), local_mean(energy) + 1e-5
    for own, other in ((0, 1), (1, 0)):
        weighted = cross / variance[own]
        shared, chance = weighted.sum(axis=0, dtype=np.complex128), power(weighted).sum(axis=0, dtype=np.float64)
        reach = (energy[other] / variance[own]).sum(axis=0, dtype=np.float64) + 1e-9
        by_band = [
            np.average(value / reach**2, weights=energy[other].sum(axis=0) + 1e-20) for value in (power(shared), chance)
        ]
        found += [_db((shared.real.sum() / reach.sum()) ** 2), *map(_db, by_band)]
    return found
