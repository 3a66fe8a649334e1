"""What the heart and lung detectors see and say. Training and inference share this file."""

import numpy as np

from lingo_agent.dsp import Array, power, stft

RATE, HOP, BANDS = 4000, 64, 64  # up to 1 kHz, so that a file sampled at 2 kHz loses nothing
FRAME_S = HOP / RATE
STATES = ("S1", "systole", "S2", "diastole")
# Each network gives a logit a frame for FRAMES, then a logit and a pooling weight a frame for each of WHOLE.
FRAMES = {"heart": (*STATES, "murmur"), "lung": ("wheeze", "crackles", "rhonchi")}
WHOLE = {
    "heart": ("audible", "murmur", "diastolic", "S3", "S4"),
    "lung": ("audible", "wheeze", "crackles", "rhonchi"),
}


def detector_features(signal: Array) -> Array:
    """(samples,), relative to the mixture's level, to (frames, BANDS, 4): level, change, impulsiveness, tone."""
    level = np.log(power(stft(signal, 256, HOP)[:, :BANDS]) + 1e-4) / 4
    # Eight short frames to each long one: a crackle fills one of them, breath noise all alike.
    short = power(stft(np.pad(signal, (HOP // 2, 2 * HOP)), 32, HOP // 8)[: 8 * len(level), :9]) + 2e-5
    short = np.ascontiguousarray(short.reshape(len(level), 8, 9).swapaxes(0, 1))
    around = np.pad(short.mean(axis=0), ((1, 1), (0, 0)), "edge")
    peak = np.log(short.max(axis=0)) - np.log(around[:-2] * around[2:]) / 2
    impulsiveness = peak[:, (np.arange(BANDS) + 4) // 8] - 0.8
    return np.stack([level, 2.5 * (level - level.mean(axis=0)), impulsiveness, _tonality(signal)], axis=-1)


def _tonality(signal: Array) -> Array:
    """How far each band stands above those 25 to 45 Hz to either side, in a window long enough to show a wheeze."""
    fine = np.pad(power(stft(signal, 512, HOP)[:, : 2 * BANDS + 6]) + 2e-4, ((2, 2), (6, 0)), "edge")
    fine = np.log(fine[:-4] + 2 * fine[2:-2] + fine[4:])
    peaks = fine[:, 6:-6] - sum(fine[:, shift : shift + 2 * BANDS] for shift in (0, 1, 2, 3, 9, 10, 11, 12)) / 8
    return np.asarray(np.maximum(peaks[:, ::2], peaks[:, 1::2]))


def pooled(outputs: Array, organ: str) -> Array:
    """An ensemble's (frames, members, outputs) to (members, WHOLE) logits."""
    logits, weights = np.split(outputs[..., len(FRAMES[organ]) :], 2, axis=-1)
    weights = np.exp(weights - weights.max(axis=0))
    verdicts = (logits * weights).sum(axis=0) / weights.sum(axis=0)
    if "wheeze" in FRAMES[organ]:  # in cross-validation, its clearest frames tell better than the learned pooling
        frames = np.sort(outputs[..., FRAMES[organ].index("wheeze")], axis=0)
        verdicts[:, WHOLE[organ].index("wheeze")] = frames[-len(frames) // 6 :].mean(axis=0)
    return np.asarray(verdicts)
