"""From a path or an array to what the tools work on, and to the true parts if any are given."""

import hashlib
from collections.abc import Iterator
from contextlib import contextmanager
from os import PathLike, fspath

import numpy as np

from lingo_agent.dsp.spectra import Array, resample
from lingo_agent.errors import LingoError
from lingo_agent.files import load, select
from lingo_agent.gaps import Sounding
from lingo_agent.record import Source
from lingo_agent.recording import Recording, Separation, as_channels
from lingo_agent.settings import Settings

type Audio = str | PathLike[str] | Array


def file_of(audio: Audio) -> str | None:
    return fspath(audio) if isinstance(audio, str | PathLike) else None


@contextmanager
def naming(name: str | None) -> Iterator[None]:
    """Errors from inside begin with the file's name."""
    try:
        yield
    except LingoError as error:
        if name is None or name in str(error):
            raise
        raise LingoError(f"{name}: {error}") from error


def read(audio: Audio, rate: float | None, settings: Settings) -> Sounding:
    with naming(file_of(audio)):
        return Sounding.of(Recording.of(*_samples(audio, rate, settings)))


def _samples(audio: Audio, rate: float | None, settings: Settings) -> tuple[Array, float]:
    if isinstance(audio, str | PathLike):
        if rate is not None:
            raise LingoError("a file has its own sample rate; leave `rate` out")
        return load(audio, channels=settings.channels, start=settings.start, end=settings.end)
    if rate is None:
        raise LingoError("an array needs its sample rate: pass `rate` in Hz")
    return select(as_channels(audio), rate, settings.channels, settings.start, settings.end), rate


def true_parts(parts: tuple[Audio, Audio], recording: Recording, settings: Settings) -> Separation:
    """Heart and lung as heard in the first channel, cut as the recording was. Arrays have the recording's rate."""
    loaded = []
    for organ, part in zip(("heart", "lung"), parts, strict=True):
        with naming(f"true {organ} {file_of(part) or 'array'}"):
            rate = None if file_of(part) else recording.rate
            true = Recording.of(*_samples(part, rate, settings.model_copy(update={"channels": None})))
            if abs(true.seconds - recording.seconds) > 0.002:
                raise LingoError(f"it lasts {true.seconds:.3f} s, not {recording.seconds:.3f} s; give the same length")
            loaded.append(resample(true.mono, true.rate, recording.rate, recording.samples))
    return Separation(loaded[0], loaded[1], recording.rate)


def source(audio: Audio, recording: Recording, settings: Settings) -> Source:
    return Source(
        file=file_of(audio),
        sha256=hashlib.sha256(np.ascontiguousarray(recording.audio.T).data).hexdigest(),
        rate=recording.rate,
        channels=recording.channels,
        start_s=settings.start,
        seconds=recording.seconds,
    )
