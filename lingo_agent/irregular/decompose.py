"""Takes any sound apart with NMF of its points."""

from typing import Any

import numpy as np

from lingo_agent import limits
from lingo_agent.dsp.spectra import Array
from lingo_agent.errors import LingoError
from lingo_agent.irregular.analysis import Points, add_sources, analyse
from lingo_agent.irregular.decomposition import Decomposition
from lingo_agent.irregular.onsets import onsets
from lingo_agent.irregular.options import Options
from lingo_agent.irregular.pieces import pieces
from lingo_agent.irregular.points import nmf_points
from lingo_agent.irregular.scales import Scales, lowest_strong_hz
from lingo_agent.irregular.transforms import TRANSFORMS
from lingo_agent.recording import as_channels, check_size

SHORTEST_S = 0.1
MOST_OUTPUT = 2 * limits.MAX_VALUES  # over all components


def decompose(
    audio: Array, rate: int, components: int = 2, transform: str = "reassigned", seed: int = 0, **options: Any
) -> Decomposition:
    """Split (samples,) or (samples, channels) into components that sum to it. `options` are those of `Options`."""
    chosen = Options.of(components=components, transform=transform, seed=seed, **options)
    sound, offset, peak = _normalised(as_channels(audio), rate, chosen.components)
    rate = int(rate)
    low_hz = lowest_strong_hz(sound, rate)
    scales = Scales.of(low_hz, chosen)
    analyser = TRANSFORMS[chosen.transform](rate, scales.window_s)
    cuts = onsets(sound, rate, low_hz) if chosen.onsets else np.empty(0, int)
    analyses = [analyse(sound, rate, piece, analyser) for piece in pieces(sound.shape[1], rate, cuts)]
    hz, seconds, energy, note = map(np.concatenate, zip(*(analysis.points for analysis in analyses), strict=True))
    coordinates = scales.coordinates(hz, seconds, note)
    shares = nmf_points(coordinates, energy, chosen.components, 1.0, chosen.iterations, seed=chosen.seed)
    shares = shares[:, np.argsort(energy * np.log1p(hz) @ shares / (energy @ shares + 1e-300))]

    sources = np.zeros((chosen.components, *sound.shape), np.float32)
    ends = np.cumsum([len(analysis.points.hz) for analysis in analyses])
    for analysis, own in zip(analyses, np.split(shares, ends[:-1]), strict=True):
        add_sources(sources, sound, analysis, analyser, own)
    sources *= peak
    sources += offset / chosen.components
    shaped = sources[:, 0] if np.ndim(audio) == 1 else sources.transpose(0, 2, 1)
    return Decomposition(shaped, rate, Points(hz, seconds, energy / energy.max(), note), shares, scales)


def _normalised(audio: Array, rate: float, components: int) -> tuple[Array, Array, float]:
    """(channels, samples) with no offset and a peak of one, the offsets (channels, 1), and the peak."""
    check_size(len(audio), audio.shape[1], rate)
    if not audio.size or len(audio) < SHORTEST_S * rate:
        raise LingoError(f"the sound lasts {len(audio) / rate:.3f} s; give at least {SHORTEST_S} s")
    if components * audio.size > MOST_OUTPUT:
        raise LingoError(
            f"{components} components of {audio.size:,} values are past the limit of {MOST_OUTPUT:,} in all; "
            "ask for fewer, or choose a part with `start` and `end`"
        )
    if not -1e30 < float(audio.min()) <= float(audio.max()) < 1e30:
        raise LingoError("the sound holds NaN, infinite or huge samples; export it again from its source")
    offset = audio.mean(axis=0, dtype=np.float64)[:, None]
    sound = np.subtract(audio.T, offset, out=np.empty(audio.T.shape, np.float32), casting="same_kind")
    peak = float(max(sound.max(), -sound.min()))
    if peak < 1e-30 or (audio == audio[0]).all():
        raise LingoError("the sound is silent, so it has no components")
    sound /= peak
    return sound, offset, peak
