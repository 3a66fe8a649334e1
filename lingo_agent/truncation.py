"""Tells from a file's structure whether its end is missing. libsndfile reads such files without complaint."""

import struct
from pathlib import Path
from typing import BinaryIO, NamedTuple

# Writers that cannot seek back leave a length near one of these, and so promise nothing.
UNKNOWN_LENGTHS = (2**31, 2**32, 2**63, 2**64)
WAV_HEADER = 44  # some writers count it into the audio's length
LONGEST_OGG_PAGE = 65307


class CutOff(Exception):
    """The audio stops before the file says it does."""


class Chunks(NamedTuple):
    """A container's chunks. `header` is a name and a length; `counted` of its bytes are in the length."""

    first: int
    header: str
    audio: bytes
    alignment: int
    counted: int = 0


CONTAINERS = {
    b"RIFF": Chunks(12, "<4sI", b"data", 2),
    b"RIFX": Chunks(12, ">4sI", b"data", 2),
    b"RF64": Chunks(12, "<4sI", b"data", 2),
    b"riff": Chunks(40, "<4s12xQ", b"data", 8, counted=24),
    b"FORM": Chunks(12, ">4sI", b"SSND", 2),
    b"caff": Chunks(8, ">4sQ", b"data", 1),
}


def is_cut_off(path: Path) -> bool:
    """False also for a format that is checked as it is decoded."""
    size = path.stat().st_size
    with path.open("rb") as file:
        head = file.read(36).ljust(36, b"\0")
        if head[:4] == b"OggS":
            file.seek(max(size - 2 * LONGEST_OGG_PAGE, 0))
            return not _has_last_ogg_page(file.read())
        if head[:4] == b".snd":
            start, length = struct.unpack_from(">II", head, 4)
        elif head[:4] in CONTAINERS:
            start, length = _audio_chunk(file, CONTAINERS[head[:4]], size)
        else:
            return False
    if head[:4] == b"RF64":
        length = int.from_bytes(head[28:36], "little")
    unknown = any(-(2**25) <= length - placeholder <= 64 for placeholder in UNKNOWN_LENGTHS)
    return not unknown and start + length - size > min(WAV_HEADER, length // 100)


def _audio_chunk(file: BinaryIO, chunks: Chunks, size: int) -> tuple[int, int]:
    """Where the audio starts and how long it is said to be, in bytes; zeros if no chunk says."""
    at, header = chunks.first, struct.Struct(chunks.header)
    while at + header.size <= size:
        file.seek(at)
        name, length = header.unpack(file.read(header.size))
        at, length = at + header.size, max(length - chunks.counted, 0)
        if name == chunks.audio:
            return at, length
        if not any(name):
            break
        at += length + -length % chunks.alignment
    return 0, 0


def _has_last_ogg_page(tail: bytes) -> bool:
    """Whether the last page is complete and marked as the end of its stream."""
    page = tail[tail.rfind(b"OggS\0") :]
    if len(page) < 27:
        return False
    lengths = page[27 : 27 + page[26]]
    return bool(page[5] & 4) and len(page) >= 27 + page[26] + sum(lengths)
