"""Opens audio files as streams of blocks: studio formats with libsndfile, the rest with FFmpeg."""

import os
import threading
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import soundfile

from lingo_agent.dsp.spectra import Array
from lingo_agent.errors import LingoError
from lingo_agent.truncation import CONTAINERS, CutOff, is_cut_off

BLOCK = 2**14
# MP3 is left to FFmpeg: libsndfile stops at a guessed length and writes its warnings to the terminal.
LIBSNDFILE_MAGIC = {*CONTAINERS, b".snd", b"fLaC", b"OggS"}
# Playlists are left out, because FFmpeg would open the files and addresses in them.
FFMPEG_FORMATS = "aac,aiff,amr,asf,caf,flac,matroska,mov,mp3,ogg,wav,wv"
CODEC_PADDING = 4096  # samples that a lossy file's stated length may include and its decoder drops
UNREADABLE = "not audio that can be read, or cut off; export it again as WAV or FLAC"
_ffmpeg_log = threading.Lock()

type Blocks = Iterator[tuple[int, Array]]


@dataclass(frozen=True)
class Stream:
    """`blocks(first)` gives (position, float32 (samples, channels)) from `first` or earlier, and may raise CutOff."""

    rate: int
    channels: int
    samples: int
    blocks: Callable[[int], Blocks]


@contextmanager
def opened(path: Path) -> Iterator[Stream]:
    size = path.stat().st_size
    if not path.is_file():
        raise LingoError("this is a folder or a device; name an audio file")
    if size == 0:
        raise LingoError("the file is empty; copy or record it again")
    with path.open("rb") as file:
        magic = file.read(4)
    with ExitStack() as stack:
        stream = _libsndfile(path, stack) if magic in LIBSNDFILE_MAGIC else None
        if stream is None and magic == b"RIFX":  # FFmpeg misreads big-endian WAV
            raise LingoError(UNREADABLE)
        stream = stream or _ffmpeg(path, stack)

        def then_cut_off(first: int) -> Blocks:
            yield from stream.blocks(first)
            raise CutOff

        yield replace(stream, blocks=then_cut_off) if is_cut_off(path) else stream


def _libsndfile(path: Path, stack: ExitStack) -> Stream | None:
    """None for a codec that it lacks, and for a header without a length."""
    name = path.absolute()
    try:
        file = stack.enter_context(soundfile.SoundFile(str(name) if os.name == "nt" else bytes(name)))
    except soundfile.LibsndfileError, TypeError:  # soundfile takes any name ending in .raw for headerless
        return None

    def blocks(first: int) -> Blocks:
        try:
            at = file.seek(first) if first and file.seekable() else 0
            while len(block := file.read(BLOCK, "float32", always_2d=True)):
                yield at, block
                at += len(block)
        except soundfile.LibsndfileError:
            raise CutOff from None
        if at < file.frames:
            raise CutOff

    usable = 0 < file.frames < 2**62 and not file.subtype.startswith("MPEG")
    return Stream(file.samplerate, file.channels, file.frames, blocks) if usable else None


def _ffmpeg(path: Path, stack: ExitStack) -> Stream:
    import av

    def first_track() -> Any:
        file = stack.enter_context(path.open("rb"))
        options = {"format_whitelist": FFMPEG_FORMATS}
        container = stack.enter_context(av.open(file, "r", container_options=options))
        return container.streams.audio[0]

    # Only the log tells of a guessed length, and of a WebM file that ends early.
    stack.enter_context(_ffmpeg_log)
    stack.callback(av.logging.set_level, av.logging.get_level())
    stack.callback(av.logging.set_skip_repeated, av.logging.get_skip_repeated())
    av.logging.set_level(av.logging.WARNING)
    av.logging.set_skip_repeated(False)
    log = stack.enter_context(av.logging.Capture())

    def logged(words: str) -> bool:
        return any(words in message for _, _, message in log)

    try:
        track = first_track()
        rate, channels = track.codec_context.sample_rate, track.codec_context.channels
        stated_s = None if logged("Estimating duration") else _stated_seconds(track)
        seconds = stated_s or _demuxed_seconds(first_track())
    except av.FFmpegError, IndexError, AttributeError:  # no audio track, or no decoder for it
        raise LingoError(UNREADABLE) from None
    if not (rate and channels):
        raise LingoError(UNREADABLE)

    def blocks(first: int) -> Blocks:
        resampler, at, reached_s = av.AudioResampler("flt", rate=rate), 0, 0.0
        size, smallest = 2**31, 2**31
        try:
            for packet in track.container.demux(track):
                if packet.is_corrupt and track.container.format.name != "wav":  # there it means a short last packet
                    raise CutOff
                if packet.size:
                    size, smallest = packet.size, min(size, smallest)
                    reached_s = max(reached_s, _end_s(packet))
                for frame in packet.decode():
                    for converted in resampler.resample(frame):
                        yield at, converted.to_ndarray().reshape(-1, channels)
                        at += converted.samples
        except av.FFmpegError, ValueError:
            raise CutOff from None
        mp3 = track.container.format.name == "mp3"
        slack = track.codec_context.frame_size if mp3 else CODEC_PADDING  # some encoders count the header's frame
        short = max(reached_s, at / rate) < (stated_s or 0) - slack / rate
        # An MP3 file that states no length has frames of one size, give or take a byte.
        half_a_frame = mp3 and not stated_s and size < smallest - 1
        if short or half_a_frame or logged("ended prematurely"):
            raise CutOff

    return Stream(rate, channels, round(seconds * rate), blocks)


def _stated_seconds(track: Any) -> float | None:
    if track.duration:
        return float(track.duration * track.time_base)
    alone = len(track.container.streams) == 1  # a video may outlast its sound
    return track.container.duration / 1e6 if alone and track.container.duration else None


def _demuxed_seconds(track: Any) -> float:
    """The length without decoding, as far as the file can be followed."""
    import av

    seconds = 0.0
    try:
        for packet in track.container.demux(track):
            seconds = max(seconds, _end_s(packet))
    except av.FFmpegError:
        pass  # decoding meets the same fault, and reports it
    return seconds


def _end_s(packet: Any) -> float:
    """Where a packet ends, counted from its track's start."""
    ticks = (packet.pts or 0) + (packet.duration or 0) - (packet.stream.start_time or 0)
    return float(ticks * packet.stream.time_base)
