"""Fit a solver to your own stethoscope, from two folders of clean recordings."""

import argparse
import logging
from pathlib import Path

from lingo_agent.cli.options import add_settings, settings_from

log = logging.getLogger(__name__)


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("name", metavar="SOLVER", help="A solver that can be fitted.")
    for organ in ("heart", "lung"):
        parser.add_argument(f"--{organ}s", required=True, metavar="DIR", help=f"Recordings of the {organ} alone.")
    parser.add_argument("--out", required=True, type=Path, metavar="FILE", help="The new file to write.")
    add_settings(parser, ["plugins", "seed", "channels"])


def execute(args: argparse.Namespace) -> int:
    from lingo_agent.fitting import fit

    pins = fit(args.name, args.hearts, args.lungs, args.out, **settings_from(args))
    options = " ".join(f"--set {name}={value}" for name, value in pins.items())
    log.info("Wrote %s. Use it with: --solver %s %s", args.out, args.name, options)
    return 0
