"""Command-line options made from `Settings`, the one source of their defaults and help."""

import argparse
import json
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from lingo_agent.cli.config import read_config
from lingo_agent.settings import Settings


def add_settings(parser: argparse.ArgumentParser, names: Iterable[str] | None = None) -> None:
    """Add `--config` and an option for each named setting, or for all."""
    names = list(Settings.model_fields if names is None else names)
    parser.set_defaults(setting_names=names)
    parser.add_argument("--config", type=Path, metavar="FILE", help="A TOML file of options; those given here win.")
    for name in names:
        field = Settings.model_fields[name]
        shown = "" if field.default in (None, [], {}) or field.default is False else f" (default: {field.default})"
        flags, form = _FLAGS.get(name, [f"--{name.replace('_', '-')}"]), _FORMS.get(name, {})
        if field.annotation is bool:
            form = {"action": argparse.BooleanOptionalAction}
        parser.add_argument(*flags, dest=name, default=argparse.SUPPRESS, help=f"{field.description}{shown}", **form)


def add_json(parser: argparse.ArgumentParser, what: str) -> None:
    parser.add_argument("--json", action="store_true", help=f"Print {what} to stdout as JSON.")


def settings_from(args: argparse.Namespace) -> dict[str, Any]:
    """The checked settings that the config file and the options give, and no others: `Agent(**settings)`."""
    configured = read_config(args.config) if args.config else {}
    given = {name: getattr(args, name) for name in args.setting_names if hasattr(args, name)}
    if "parameters" in given:
        given["parameters"] = configured.get("parameters", {}) | dict(given["parameters"])
    values = {name: value for name, value in configured.items() if name in args.setting_names} | given
    return Settings.of(**values).model_dump(exclude_unset=True)


def _pin(text: str) -> tuple[str, Any]:
    key, equals, value = text.partition("=")
    if not (key.strip() and equals):
        raise argparse.ArgumentTypeError(f"{text!r} is not KEY=VALUE")
    try:
        return key.strip(), json.loads(value)
    except ValueError:  # a bare word
        return key.strip(), value.strip()


_FLAGS = {"parameters": ["--set"], "plugins": ["--plugin", "--plugins"]}
_FORMS: dict[str, dict[str, Any]] = {
    "parameters": {"type": _pin, "action": "append", "metavar": "KEY=VALUE"},
    "plugins": {"action": "append", "metavar": "NAME"},
    "channels": {"type": lambda text: text.split(","), "metavar": "1,2,..."},
    "min_gain": {"metavar": "DB"},
    "search": {"metavar": "guided|random"},
    **{name: {"metavar": "DIR"} for name in ("prompts", "out")},
    **{name: {"metavar": "FILE"} for name in ("heart", "lung")},
    **{name: {"metavar": "NAME"} for name in ("solver", "steer", "llm")},
    **{name: {"metavar": "S"} for name in ("start", "end", "llm_timeout_s")},
    **{name: {"metavar": "N"} for name in ("rounds", "patience", "seed", "jobs", "max_tokens")},
    **{name: {"metavar": "ADDRESS"} for name in ("llm_url", "scheduler")},
}
