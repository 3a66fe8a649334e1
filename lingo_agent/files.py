"""Reads audio files, and chooses the channels and the stretch to analyse."""

import math
from collections.abc import Sequence
from os import PathLike, fspath
from pathlib import Path

import numpy as np

from lingo_agent import limits
from lingo_agent.decoders import Stream, opened
from lingo_agent.dsp.spectra import Array
from lingo_agent.errors import LingoError
from lingo_agent.recording import as_channels, check_size
from lingo_agent.truncation import CutOff


def load(
    path: str | PathLike[str], *, channels: Sequence[int] | None = None, start: float = 0, end: float | None = None
) -> tuple[Array, int]:
    """float32 audio, (samples,) for one channel and (samples, channels) for more, and its rate.

    `channels` are counted from 1; `start` and `end` are seconds. A LingoError names the file and the cause.
    """
    try:
        with opened(Path(path)) as stream:
            return _read(stream, channels, start, end), stream.rate
    except OSError as error:
        raise LingoError(f"{fspath(path)}: {error.strerror}; check the path") from None
    except LingoError as error:
        raise LingoError(f"{fspath(path)}: {error}") from None


def select(audio: Array, rate: float, channels: Sequence[int] | None, start: float, end: float | None) -> Array:
    """What `load` would choose from a file that held `audio`."""
    audio = as_channels(audio)
    if audio.shape[1] > max(len(audio), limits.MAX_CHANNELS):
        check_size(len(audio), audio.shape[1], rate)  # swapped axes would otherwise be blamed on `start`
    first, last, columns = _choice(len(audio), audio.shape[1], rate, channels, start, end)
    return _flat_if_mono(audio[first:last, columns])


def _choice(
    samples: int, count: int, rate: float, channels: Sequence[int] | None, start: float, end: float | None
) -> tuple[int, int | None, list[int] | slice]:
    """The first sample, the one after the last, and the columns. It refuses a choice that is past the limits."""
    check_size(0, 1, rate)
    if not 0 <= start < (math.inf if end is None else end):
        raise LingoError(f"start ({start:g} s) must be 0 or more, and before end")
    if start and start * rate >= samples:
        raise LingoError(f"start ({start:g} s) is past the recording's end ({samples / rate:.2f} s); lower it")
    if channels is not None and not (len(channels) and all(1 <= channel <= count for channel in channels)):
        raise LingoError(f"channels {list(channels)} were asked of a recording with {count}; choose from 1 to {count}")
    first, last = round(start * rate), None if end is None or end * rate > samples else round(end * rate)
    check_size((samples if last is None else last) - first, count if channels is None else len(channels), rate)
    return first, last, slice(None) if channels is None else [channel - 1 for channel in channels]


def _read(stream: Stream, channels: Sequence[int] | None, start: float, end: float | None) -> Array:
    first, last, columns = _choice(stream.samples, stream.channels, stream.rate, channels, start, end)
    width = stream.channels if channels is None else len(channels)
    values, reached = bytearray(), 0  # a bytearray grows in place, where joining blocks would double the memory
    try:
        for at, block in stream.blocks(first):
            values += block[max(first - at, 0) : None if last is None else last - at, columns].tobytes()
            reached = at + len(block)
            if last is not None and reached >= last:
                break
            check_size(reached - first, width, stream.rate)  # a header may understate the length
    except CutOff:
        seconds = math.floor(reached / stream.rate * 10) / 10
        part = f", or analyse that part with end={seconds:g}" if seconds - start >= limits.MIN_SECONDS else ""
        raise LingoError(f"the file is cut off or damaged after {seconds:g} s; copy it again{part}") from None
    return _flat_if_mono(np.frombuffer(values, np.float32).reshape(-1, width))


def _flat_if_mono(audio: Array) -> Array:
    return audio[:, 0] if audio.shape[1] == 1 else audio
