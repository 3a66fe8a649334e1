"""Writes a new plugin package."""

import re
from pathlib import Path

from jinja2 import StrictUndefined, Template

from lingo_agent.errors import LingoError
from lingo_agent.registry import Registry


def scaffold(name: str, kind: str, parent: Path) -> Path:
    """The installable folder `parent/name`, which holds one working tool of that name, and a test."""
    if not re.fullmatch(r"[A-Za-z]([A-Za-z0-9_-]*[A-Za-z0-9])?", name) or name == "auto":
        raise LingoError(f"{name!r} cannot name a tool; start with a letter, then use letters, digits, _ and -")
    if origin := Registry().origins.get(name):
        raise LingoError(f"{origin} already has a tool named {name}; choose another name")
    if (folder := parent / name).exists():
        raise LingoError(f"{folder} already exists; choose another name")
    # The prefix keeps a name such as `wavelets` from displacing someone else's package.
    module = f"lingo_plugin_{name.lower().replace('-', '_')}"
    files = {"pyproject.toml": "pyproject.toml", f"{module}.py": f"{kind}.py", f"test_{module}.py": "test.py"}
    folder.mkdir()
    for file, template in files.items():
        text = Path(__file__).with_name(f"{template}.j2").read_text(encoding="utf-8")
        rendered = Template(text, undefined=StrictUndefined, keep_trailing_newline=True)
        (folder / file).write_text(rendered.render(name=name, module=module, kind=kind), encoding="utf-8")
    return folder
