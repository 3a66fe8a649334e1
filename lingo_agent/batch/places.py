"""Gives each recording a folder of its own, the same one on every run."""

import hashlib
import itertools
import re
from collections.abc import Iterable
from pathlib import Path

from lingo_agent.report.files import NAMES
from lingo_agent.report.folder import Ledger, obstacle

LONGEST_NAME_BYTES = 120


def folders(recordings: Iterable[Path], out: Path, reserved: Iterable[str], inputs: set[Path]) -> dict[Path, Path]:
    """A folder is named after its file. If another file's results or the user's files are there, a suffix is added."""
    taken, found = {name.casefold() for name in reserved}, {}
    holding_inputs = {file.parent: file for file in inputs if file.name in NAMES}

    def owner(folder: Path) -> str | None:
        return Ledger.of(folder).made_from.get("recording")

    def usable(folder: Path, recording: Path) -> bool:
        if folder.name.casefold() in taken or not folder.exists():
            return folder.name.casefold() not in taken
        # Results without an owner were saved from Python or by `demo`, and are someone's too.
        ours = owner(folder) == str(recording) or not any((folder / name).exists() for name in NAMES)
        return folder.is_dir() and ours and folder.resolve() not in holding_inputs and not obstacle(folder, NAMES, ())

    for recording in dict.fromkeys(recordings):
        earlier = (
            folder for folder in itertools.islice(_candidates(recording, out), 3) if owner(folder) == str(recording)
        )
        choices = itertools.chain(earlier, _candidates(recording, out))
        found[recording] = next(folder for folder in choices if usable(folder, recording))
        taken.add(found[recording].name.casefold())
    return found


def _candidates(recording: Path, out: Path) -> Iterable[Path]:
    stem = re.sub(r'[<>:"/\\|?*\x00-\x1f\ud800-\udfff]', "_", recording.stem)
    stem = stem.encode()[:LONGEST_NAME_BYTES].decode(errors="ignore").strip(". ") or "recording"
    yield out / stem
    suffixed = f"{stem}-{hashlib.sha256(bytes(recording)).hexdigest()[:8]}"
    yield out / suffixed
    yield from (out / f"{suffixed}-{number}" for number in itertools.count(2))
