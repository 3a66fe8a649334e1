"""Repeat a run from its report.json, without the language model."""

import argparse
from pathlib import Path

from lingo_agent.cli.options import add_json
from lingo_agent.cli.printing import save_and_print


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("report", type=Path, metavar="REPORT.json")
    parser.add_argument("--audio", type=Path, metavar="FILE", help="The recording, if it has moved.")
    parser.add_argument("--out", type=Path, metavar="DIR", help="The folder for the repeated run's results.")
    parser.add_argument("--plugin", action="append", metavar="FILE.py", help="A plugin file that the run used.")
    add_json(parser, "the report")


def execute(args: argparse.Namespace) -> int:
    from lingo_agent import repeat

    save_and_print(repeat(args.report, args.audio, plugins=args.plugin), args.out, args.json)
    return 0
