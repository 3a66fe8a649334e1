"""From what the user named (files, folders and manifests) to recordings."""

import logging
import os
from collections.abc import Iterator, Sequence
from pathlib import Path

from lingo_agent.batch import manifest
from lingo_agent.batch.manifest import Entry
from lingo_agent.errors import LingoError
from lingo_agent.report.folder import Ledger

AUDIO_SUFFIXES = {
    *(".wav", ".wave", ".w64", ".rf64", ".flac", ".aif", ".aiff", ".aifc", ".au", ".caf", ".wv"),
    *(".mp3", ".ogg", ".oga", ".opus", ".m4a", ".mp4", ".aac", ".webm", ".weba", ".mka", ".3gp", ".amr", ".wma"),
}
SHEET_SUFFIXES = {".xlsx", ".xls", ".ods", ".numbers"}
log = logging.getLogger(__name__)


def entries(paths: Sequence[str]) -> list[Entry]:
    """In the order given. A file that is missing is still listed, so that it fails alone."""
    found: list[Entry] = []
    for given in dict.fromkeys(paths):
        path = Path(given)
        if os.path.isdir(path):  # noqa: PTH112 (Path.is_dir raises on a name that is too long or out of reach)
            inside = [Entry(str(file), file) for file in _audio_under(path)]
            if not inside:
                log.warning("%s holds no audio file", given)
            found += inside
        elif path.suffix.lower() in manifest.SUFFIXES:
            found += manifest.read_manifest(path)
        elif path.suffix.lower() in SHEET_SUFFIXES:
            raise LingoError(f"{given}: a workbook cannot be read; save the sheet as CSV")
        else:
            found.append(Entry(given, path))
    if not found:
        raise LingoError("nothing to run on; name audio files, folders of them or a manifest")
    return found


def _audio_under(folder: Path) -> Iterator[Path]:
    """Hidden files and earlier results are left out."""

    def refuse(error: OSError) -> None:
        raise LingoError(f"{error.filename}: {error.strerror}; make it readable, or name the other folders")

    visited = set()
    for parent, folders, names in os.walk(folder, onerror=refuse, followlinks=True):
        visited.add(Path(parent).resolve())
        folders[:] = sorted(name for name in folders if name[0] != "." and Path(parent, name).resolve() not in visited)
        results = Ledger.of(Path(parent)).hashes
        for name in sorted(names):
            if Path(name).suffix.lower() in AUDIO_SUFFIXES and name[0] != "." and name not in results:
                yield Path(parent, name)
