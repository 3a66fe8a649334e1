"""Writes sets of files so that a kill leaves nothing half written, and nothing of the user's is lost.

A hidden ledger in each folder lists the files written there, with their hashes.
"""

import errno
import hashlib
import itertools
import json
import logging
import tempfile
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

from pydantic import BaseModel

from lingo_agent.errors import LingoError

LEDGER = ".lingo-agent.json"
log = logging.getLogger(__name__)
type Content = Iterable[str | bytes | memoryview]


class FolderFull(LingoError):
    """Nothing more can be saved, so a batch stops."""


class Ledger(BaseModel, frozen=True):
    """`hashes` ends with a file's latest; the one before stays, in case a kill came before the file was replaced."""

    hashes: dict[str, list[str]] = {}
    made_from: dict[str, str] = {}

    @classmethod
    def of(cls, folder: Path) -> Ledger:
        try:
            return cls.model_validate(json.loads((folder / LEDGER).read_bytes()))
        except OSError, ValueError:
            return cls()

    def holds(self, file: Path) -> bool:
        """Whether the file is as it was last written."""
        return file.is_file() and self.hashes.get(file.name, [])[-1:] == [sha256(file)]


def sha256(file: Path) -> str:
    with file.open("rb") as content:
        return hashlib.file_digest(content, "sha256").hexdigest()


def prepare(folder: Path, names: Iterable[str] = (), inputs: Iterable[Path] = ()) -> Path:
    """Make the folder, and refuse it now if `names` could not be written there later."""
    with _explained(folder):
        folder.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=folder).close()
        if reason := obstacle(folder, names, inputs):
            raise LingoError(f"{reason}; move it or choose another output folder")
    return folder


def obstacle(folder: Path, names: Iterable[str], inputs: Iterable[Path]) -> str | None:
    """Why writing `names` would destroy something, if it would."""
    present = [folder / name for name in names if (folder / name).exists() or (folder / name).is_symlink()]
    ours, protected = Ledger.of(folder).hashes, {file.resolve() for file in inputs} if present else set()
    for file in present:
        if file.resolve() in protected:
            return f"{file} is an input and would be overwritten"
        if file.name not in ours or not file.is_file():
            return f"{file} was not written by lingo-agent and would be overwritten"
    return None


def write(
    folder: Path, files: Mapping[str, Content], inputs: Iterable[Path] = (), made_from: Mapping[str, str] | None = None
) -> None:
    """Replace the files. The last goes first and comes last, so if it is there, all are of one set."""
    prepare(folder, files, inputs)
    staged = {name: folder / f".{name.lstrip('.')}.partial" for name in [LEDGER, *files]}
    with _explained(folder):
        try:
            hashes = {name: [_stage(staged[name], content)] for name, content in files.items()}
            old = Ledger.of(folder)
            for name in files:
                hashes[name][:0] = _keep_if_edited(folder / name, old)
            ledger = Ledger(hashes=old.hashes | hashes, made_from=dict(made_from or {}))
            _stage(staged[LEDGER], [json.dumps(ledger.model_dump())])
            (folder / list(files)[-1]).unlink(missing_ok=True)
            for name, file in staged.items():
                file.replace(folder / name)
        finally:
            for file in staged.values():
                with suppress(OSError):
                    file.unlink()


def withdraw(folder: Path, names: Sequence[str]) -> None:
    """Delete the named files, last first, if they were written here and not edited since."""
    ledger = Ledger.of(folder)
    with _explained(folder):
        for name in reversed(names):
            if ledger.holds(folder / name):
                (folder / name).unlink()


def _stage(file: Path, content: Content) -> str:
    digest = hashlib.sha256()
    with file.open("wb") as out:
        for piece in content:
            # A file name need not be valid Unicode.
            data = piece.encode("utf-8", "backslashreplace") if isinstance(piece, str) else piece
            digest.update(data)
            out.write(data)
    return digest.hexdigest()


def _keep_if_edited(file: Path, ledger: Ledger) -> list[str]:
    """Move an edited file aside, such as labels that a clinician corrected. Gives the hash of one that stays."""
    if not file.exists():
        return []
    if (found := sha256(file)) in ledger.hashes[file.name]:
        return [found]
    names = (file.with_stem(f"{file.stem}.edited-{number}") for number in itertools.count(1))
    kept = file.rename(next(name for name in names if not name.exists()))
    log.warning("%s was edited since it was written, so it is kept as %s", file, kept.name)
    return []


@contextmanager
def _explained(folder: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        if error.errno in (errno.ENOSPC, errno.EDQUOT):
            raise FolderFull(f"cannot write to {folder}: {error.strerror}; free some space and run again") from None
        raise LingoError(f"cannot write to {folder}: {error.strerror}; choose another output folder") from None
