"""Copy the prompt templates, show what the model gets, or check edited templates."""

import argparse
import logging
from pathlib import Path

from lingo_agent.cli.options import add_settings, settings_from

log = logging.getLogger(__name__)
SHAPING = ["prompts", "solver", "parameters", "plugins", "steer", "seed"]


def configure(parser: argparse.ArgumentParser) -> None:
    actions = parser.add_subparsers(title="actions", metavar="ACTION", required=True)
    copy = actions.add_parser("copy", help="Write the built-in templates to a folder; edited ones are kept.")
    copy.set_defaults(action=_copy)
    copy.add_argument("folder", type=Path, metavar="DIR")
    show = actions.add_parser("show", help="Print the first request for a proposal, and the request for a summary.")
    show.set_defaults(action=_show)
    show.add_argument("file", nargs="?", metavar="FILE", help="A recording; without it, a simulated one.")
    add_settings(show, [*SHAPING, "channels", "start", "end"])
    check = actions.add_parser("check", help="Report syntax errors, unknown variables and prompts that are too long.")
    check.set_defaults(action=_check)
    check.add_argument("folder", nargs="?", type=Path, metavar="DIR", help="The same as --prompts.")
    add_settings(check, [*SHAPING, "llm", "max_tokens"])


def execute(args: argparse.Namespace) -> int:
    return int(args.action(args))


def _copy(args: argparse.Namespace) -> int:
    from lingo_agent.prompts import copy_prompts

    written = copy_prompts(args.folder)
    log.info("Wrote %d templates to %s. Edit them, then run with --prompts %s", len(written), args.folder, args.folder)
    return 0


def _show(args: argparse.Namespace) -> int:
    from lingo_agent.agent import Agent
    from lingo_agent.preview import questions, sample

    agent = Agent(**settings_from(args) | {"llm": "none"})
    for question in questions(agent, *((args.file, None) if args.file else sample())):
        print(f"===== {question.name}.j2 =====\n{question.text}\n")
    return 0


def _check(args: argparse.Namespace) -> int:
    from lingo_agent.preview import faults
    from lingo_agent.settings import Settings

    found = faults(Settings.of(**settings_from(args) | ({"prompts": args.folder} if args.folder else {})))
    print("\n".join(found) or "The templates are sound.")
    return int(bool(found))
