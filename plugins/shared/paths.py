"""How one source reaches the other microphones: a short filter each, plus a rough part that is free in every bin.

Few frames tell about any one bin, and none where the source is quiet. The short filters carry what the loud bins
know to the rest. Which taps matter, and how large the rough part is, are learned from the recording, so long echoes
end in the rough part and cost precision only.
"""

from dataclasses import dataclass

import numpy as np
from scipy import fft

from lingo_agent.dsp import Array, power
from lingo_agent_plugins.shared.channels import blurred

FIRST_ROUGHNESS, LEAST_ROUGHNESS = 1e-3, 1e-6
ROUGH_BIAS = 4  # the information given is an underestimate, which would hide real roughness
UNUSED_TAP = 1e-3  # of a filter's mean tap variance, so that a tap can come back


@dataclass
class PathPrior:
    """Variances of each tap (microphones, 2 * reach + 1), and of the rough part."""

    taps: Array
    roughness: float = FIRST_ROUGHNESS

    @classmethod
    def flat(cls, microphones: int, reach: int) -> PathPrior:
        return cls(np.full((microphones, 2 * reach + 1), 1 / reach))

    def fit(self, information: Array, pull: Array) -> Array:
        """The likeliest responses (bins, microphones), when the data alone say `information @ response = pull`.

        The prior then adapts to them.
        """
        from scipy.linalg import cho_factor, cho_solve

        (bins, microphones), reach = pull.shape, self.taps.shape[1] // 2
        window, lags = 2 * (bins - 1), np.arange(-reach, reach + 1)

        # What is left for the filters once the rough part is integrated out.
        both = np.concatenate([information, pull[..., None]], axis=-1)
        both = np.linalg.solve(np.eye(microphones) + self.roughness * information, both)
        information, pull = both[..., :-1], both[..., -1]

        by_lag = fft.irfft(both, axis=0, norm="forward")
        normal = by_lag[lags[:, None] - lags, :, :-1].transpose(2, 0, 3, 1).reshape(self.taps.size, -1)
        normal[np.diag_indices_from(normal)] += 1 / self.taps.ravel()
        factor = cho_factor(normal.T, overwrite_a=True, check_finite=False)
        filters = np.zeros((microphones, window))
        filters[:, lags] = cho_solve(factor, by_lag[lags, :, -1].T.ravel()).reshape(microphones, -1)
        smooth = fft.rfft(filters).T
        unexplained = pull - np.einsum("fmn,fn->fm", information, smooth)
        response = smooth + self.roughness * unexplained

        used = blurred(filters[:, lags] ** 2, axis=1, passes=2)
        self.taps = used + UNUSED_TAP * used.mean(axis=1, keepdims=True) + 1e-9
        surprise = power(unexplained).sum() / (np.einsum("fmm->", information).real + 1e-12)
        self.roughness = float(np.clip(self.roughness * surprise * ROUGH_BIAS, LEAST_ROUGHNESS, 1))
        return np.asarray(response)
