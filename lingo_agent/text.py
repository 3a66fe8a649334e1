"""Reads the text files that users write: configs and manifests."""

from pathlib import Path

from lingo_agent.errors import LingoError

ENCODINGS = ["utf_8", "utf_16", "utf_32", "cp1252"]


def read_text(path: Path) -> str:
    """The text of a file as editors and spreadsheets save it, with every line ending as a newline."""
    from charset_normalizer import from_bytes

    try:
        match = from_bytes(path.read_bytes(), cp_isolation=ENCODINGS, threshold=10).best()
    except OSError as error:
        raise LingoError(f"{path}: {error.strerror}; check the path") from None
    if match is None or "\0" in str(match):
        raise LingoError(f"{path}: this is not text in a known encoding; save it as UTF-8")
    return str(match).replace("\r\n", "\n").replace("\r", "\n")
