"""The TOML file that `--config` names."""

import re
import tomllib
from pathlib import Path
from typing import Any

from pydantic import BaseModel, ValidationError

from lingo_agent.errors import LingoError, one_line, unknown
from lingo_agent.settings import Settings, found_in
from lingo_agent.text import read_text

SPELT_AS_OPTIONS = {"set": "parameters", "plugin": "plugins"}
BACKSLASHES = "write a Windows path in single quotes, as 'C:\\data'"


class _RunOptions(BaseModel):
    """What `run` takes besides settings."""

    paths: list[Path] = []
    print_json: bool = False


def read_config(path: Path) -> dict[str, Any]:
    """Its options under their names in `Settings`, and `paths` and `json`. Paths count from the file's folder."""
    text = read_text(path)
    try:
        values = _named(tomllib.loads(text))
        run = _RunOptions(paths=values.pop("paths", []), print_json=values.pop("json", False))
        settings = Settings.of(**values).model_dump(exclude_unset=True)
    except tomllib.TOMLDecodeError as error:
        advice = BACKSLASHES if "\\" in text else 'write name = "text" or name = 1 on each line'
        raise LingoError(f"{path}: {error}; {advice}") from None
    except (LingoError, ValidationError) as error:
        raise LingoError(f"{path}: {one_line(error)}") from None

    def placed(value: Any) -> Any:
        return path.parent / value.expanduser() if isinstance(value, Path) else value

    if "plugins" in settings:
        settings["plugins"] = [
            str(placed(Path(name))) if name.endswith(".py") else name for name in settings["plugins"]
        ]
    if "llm" in settings:
        settings["llm"] = found_in(path.parent, settings["llm"])
    if "parameters" in settings:
        settings["parameters"] = {key: found_in(path.parent, value) for key, value in settings["parameters"].items()}
    places = {"paths": [str(placed(item)) for item in run.paths], "json": run.print_json}
    return {name: placed(value) for name, value in settings.items()} | places


def _named(table: dict[str, Any]) -> dict[str, Any]:
    values = {}
    for key, value in table.items():
        name = SPELT_AS_OPTIONS.get(key, key.replace("-", "_"))
        if name not in (known := {*Settings.model_fields, "paths", "json"}):
            raise LingoError(unknown("option", key, known))
        if name in values:
            raise LingoError(f"{name} is given twice; keep one")
        if name in ("paths", "plugins", "channels") and not isinstance(value, list):
            value = [value]
        # TOML reads "D:\new" as "D:", a newline and "ew".
        if any(
            isinstance(item, str) and re.search("[\0-\x1f]", item)
            for item in (value if isinstance(value, list) else [value])
        ):
            raise LingoError(f"{key} = {value!r} holds a control character; {BACKSLASHES}")
        values[name] = _dotted(value) if name == "parameters" and isinstance(value, dict) else value
    return values


def _dotted(parameters: dict[str, Any]) -> dict[str, Any]:
    """TOML reads `TOOL.KEY = 1` as a table."""
    tables = {tool: table for tool, table in parameters.items() if isinstance(table, dict) and "." not in tool}
    plain = {key: value for key, value in parameters.items() if key not in tables}
    return plain | {f"{tool}.{key}": value for tool, table in tables.items() for key, value in table.items()}
