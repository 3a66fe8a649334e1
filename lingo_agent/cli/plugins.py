"""List the tools, start a new plugin, or check one."""

import argparse
import json
import logging
from pathlib import Path

from lingo_agent.cli.options import add_json, add_settings, settings_from

log = logging.getLogger(__name__)


def configure(parser: argparse.ArgumentParser) -> None:
    actions = parser.add_subparsers(title="actions", metavar="ACTION", required=True)
    listing = actions.add_parser("list", help="Show each tool with its origin and parameters.")
    listing.set_defaults(action=_list)
    add_json(listing, "the tools")
    add_settings(listing, ["plugins"])
    new = actions.add_parser("new", help="Write the installable folder ./NAME, with a working tool and a test.")
    new.set_defaults(action=_new)
    new.add_argument("name", metavar="NAME")
    new.add_argument("--kind", choices=["solver", "extractor", "evaluator"], default="solver", help="(default: solver)")
    check = actions.add_parser("check", help="Run the checks that every tool must pass.")
    check.set_defaults(action=_check)
    check.add_argument("name", metavar="NAME", help="A tool, a plugin's package or a .py file.")


def execute(args: argparse.Namespace) -> int:
    return int(args.action(args))


def _list(args: argparse.Namespace) -> int:
    from lingo_agent.authoring.listing import as_lines, described
    from lingo_agent.registry import Registry

    registry = Registry(settings_from(args).get("plugins", []))
    print(json.dumps(described(registry), indent=2) if args.json else "\n".join(as_lines(registry)), flush=True)
    for problem in registry.problems:
        log.warning("%s", problem)
    return 0


def _new(args: argparse.Namespace) -> int:
    from lingo_agent.authoring.scaffold import scaffold

    folder = scaffold(args.name, args.kind, Path())
    option = {"solver": "--solver", "extractor": "--plugin", "evaluator": "--steer"}[args.kind]
    commands = [
        f"pip install -e ./{folder}",
        f"lingo-agent plugins check {args.name}",
        f"lingo-agent demo --llm none {option} {args.name}",
    ]
    log.info("Wrote ./%s. To try it:\n  %s", folder, "\n  ".join(commands))
    return 0


def _check(args: argparse.Namespace) -> int:
    from lingo_agent.authoring.checks import tools_of, verdicts

    registry, tools = tools_of(args.name)
    failed = False
    for tool in tools:
        print(f"{tool.kind} {tool.name}")
        for name, fault in verdicts(tool, registry):
            print(f"  FAIL  {name}: {fault}" if fault else f"  ok    {name}", flush=True)
            failed |= fault is not None
    return int(failed)
