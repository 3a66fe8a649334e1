"""A recording that has passed every check, and a separation of it."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np

from lingo_agent import limits
from lingo_agent.dsp.spectra import Array, resample, rms, runs
from lingo_agent.errors import LingoError

DEAD_BELOW = 1e-3  # of the loudest channel: converter noise on an unplugged input
SAME_ABOVE = 0.9995  # correlation: lossy codecs and dither keep two copies from being exact
MUTE_S = 0.05  # this long a run of exact zeros is a dropout or padding, not sound


@dataclass(frozen=True, eq=False)
class Recording:
    """`audio` is read-only float32, (samples, channels), without offset, dead channels or copies of a channel.

    Build one with `Recording.of`. `joins_s` are the moments where a long digital silence was cut out.
    """

    audio: Array
    rate: int
    joins_s: tuple[float, ...] = ()
    _working: dict[int, Array] = field(default_factory=dict, repr=False, init=False)

    def __post_init__(self) -> None:
        self.audio.flags.writeable = False

    @classmethod
    def of(cls, audio: Array, rate: float) -> Recording:
        """Check and tidy (samples,) or (samples, channels). Raises LingoError with the cause."""
        audio = _checked(audio, rate)
        channels = [_centred(channel, int(rate)) for channel in audio.T]
        levels = [rms(channel) for channel in channels]
        if max(levels) < 1e-15:
            raise LingoError("the recording is silent; check the microphone and the chosen channels")
        kept: list[Array] = []
        for channel, level in zip(channels, levels, strict=True):
            if level > DEAD_BELOW * max(levels) and not any(_same(channel, other) for other in kept):
                kept.append(channel)
        return cls(kept[0][:, None] if len(kept) == 1 else np.stack(kept).T, int(rate))

    @property
    def mono(self) -> Array:
        """The first channel. Heart and lung are returned as heard in it."""
        return self.audio[:, 0]

    @property
    def samples(self) -> int:
        return len(self.audio)

    @property
    def channels(self) -> int:
        return int(self.audio.shape[1])

    @property
    def seconds(self) -> float:
        return self.samples / self.rate

    @cached_property
    def level(self) -> float:
        """RMS of the first channel."""
        return rms(self.mono)

    def working(self, rate: int) -> Array:
        """Read-only (channels, samples) at `rate`, divided by `level`, so that nothing depends on either."""
        if rate not in self._working:
            self._working[rate] = np.ascontiguousarray(resample(self.audio.T, self.rate, rate) / self.level)
            self._working[rate].flags.writeable = False
        return self._working[rate]

    def separation(self, heart: Array, rate: int, lung: Array | None = None, state: Any = None) -> Separation:
        """Bring parts of `working(rate)` back to the recording's rate and level.

        Without `lung`, it is the rest of the first channel. Either way it gets the sound above half of `rate`.
        """

        def restored(part: Array) -> Array:
            return resample(np.multiply(part, self.level, dtype=np.float32), rate, self.rate, self.samples)

        restored_heart = restored(heart)
        not_lung = restored_heart if lung is None else restored(self.working(rate)[0] - lung)
        return Separation(restored_heart, self.mono - not_lung, self.rate, state)


@dataclass(frozen=True, eq=False)
class Separation:
    """Heart and lung, each (samples,), at the recording's rate and level. A solver may `resume` from its `state`."""

    heart: Array
    lung: Array
    rate: int
    state: Any = field(default=None, repr=False)


def check_size(samples: int, channels: int, rate: float) -> None:
    """Refuse what is past the upper limits. It needs no audio, so a file's header is enough."""
    if not limits.MIN_RATE <= rate <= limits.MAX_RATE or rate != int(rate):
        raise LingoError(f"sample rate {rate} is not a whole number from {limits.MIN_RATE} to {limits.MAX_RATE} Hz")
    if channels > limits.MAX_CHANNELS:
        advice = "the axes look swapped, so transpose it" if channels > samples else "choose some with `channels`"
        raise LingoError(f"{samples} samples of {channels} channels is past {limits.MAX_CHANNELS} channels; {advice}")
    if samples > limits.MAX_SECONDS * rate or samples * channels > limits.MAX_VALUES:
        raise LingoError(
            f"{samples / rate:.0f} s of {channels} channel(s) at {rate:.0f} Hz is past the limit of "
            f"{limits.MAX_SECONDS} s or {limits.MAX_VALUES:,} values; choose a part with `start` and `end`"
        )


def as_channels(audio: Array) -> Array:
    """Real numbers shaped (samples, channels), without a copy."""
    audio = np.asarray(audio)
    if audio.dtype.kind not in "fiu" or audio.ndim not in (1, 2):
        found = f"{audio.dtype} of shape {audio.shape}"
        raise LingoError(f"audio must be real numbers shaped (samples,) or (samples, channels), not {found}")
    return audio[:, None] if audio.ndim == 1 else audio


def _checked(audio: Array, rate: float) -> Array:
    audio = as_channels(audio)
    check_size(len(audio), audio.shape[1], rate)
    if audio.size == 0 or len(audio) < limits.MIN_SECONDS * rate:
        raise LingoError(f"the recording lasts {len(audio) / rate:.2f} s; record at least {limits.MIN_SECONDS:g} s")
    peak = np.abs([float(audio.min()), float(audio.max())]).max()
    if not np.isfinite(peak):
        raise LingoError("the recording holds NaN or infinite samples; export it again from its source")
    if peak > 1e15:
        raise LingoError(f"a sample of {peak:.3g} is too large to be audio; scale the recording down")
    return audio


def _centred(channel: Array, rate: int) -> Array:
    """Without its offset. Digital silence stays zero, or its edges would become thumps."""
    if channel.min() == channel.max():
        return np.zeros(len(channel), np.float32)
    mutes = runs(channel == 0, MUTE_S * rate)
    sounding = len(channel) - np.diff(mutes).sum()
    offset = channel.sum(dtype=np.float64) / sounding if sounding >= MUTE_S * rate else 0.0  # a lone click has none
    centred = np.subtract(channel, offset, out=np.empty(len(channel), np.float32), casting="same_kind")
    for start, end in mutes:
        centred[start:end] = 0
    return centred


def _same(first: Array, second: Array) -> bool:
    product = np.einsum("i,i", first, second, dtype=np.float64) / len(first)
    return bool(abs(product) > SAME_ABOVE * rms(first) * rms(second))
