"""Separate heart and lung sounds in chest recordings, and explain what is heard."""

import argparse
import io
import logging
import os
import sys
from collections.abc import Sequence
from importlib import import_module
from typing import NoReturn

from lingo_agent.errors import LingoError, one_line, unknown

# Each is a module here with a docstring, `configure(parser)` and `execute(args)`.
COMMANDS = {
    "demo": "try the agent on a simulated chest",
    "run": "analyse recordings",
    "repeat": "repeat a run from its report.json",
    "decompose": "split any sound into components",
    "fit": "fit a solver to your stethoscope",
    "bench": "measure solvers, tuning, prompts, findings or speed",
    "plugins": "list, start or check plugins",
    "prompts": "copy, show or check the prompt templates",
}


class Parser(argparse.ArgumentParser):
    """Its errors are one line, and a misspelt option is answered with the nearest one."""

    def error(self, message: str) -> NoReturn:
        self.exit(2, f"{self.prog}: {message} (see --help)\n")

    def _parse_optional(self, arg_string: str):  # type: ignore[no-untyped-def]
        name, options = arg_string.partition("=")[0], self._option_string_actions
        if name.startswith("--") and name not in options and self._subparsers is None:
            self.error(unknown("option", name, options))
        return super()._parse_optional(arg_string)


def main(arguments: Sequence[str] | None = None) -> int:
    """Run one command and return the exit status."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # a console may lack a name's or a summary's letters
    arguments = sys.argv[1:] if arguments is None else arguments
    args = _parser(arguments).parse_args(arguments)
    log, handler = logging.getLogger("lingo_agent"), logging.StreamHandler(sys.stderr)
    log.setLevel(logging.INFO)
    log.addHandler(handler)
    log.propagate = False  # some libraries give the root logger a handler, which would repeat each line
    try:
        return int(args.execute(args))
    except BrokenPipeError:  # a reader such as `head` has seen enough
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 141
    except (LingoError, OSError, MemoryError) as error:
        print(f"lingo-agent: {one_line(error)}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        print("lingo-agent: interrupted", file=sys.stderr)
        return 130
    finally:
        log.removeHandler(handler)
        log.propagate = True


def _parser(arguments: Sequence[str]) -> Parser:
    """Only a command that is named gets imported: building every one's options takes 0.2 s."""
    parser = Parser(prog="lingo-agent", description=__doc__)
    commands = parser.add_subparsers(title="commands", metavar="COMMAND", required=True)
    for name, summary in COMMANDS.items():
        command = commands.add_parser(name, help=summary)
        if name in arguments:
            module = import_module(f"{__name__}.{name}")
            command.description = module.__doc__
            command.set_defaults(execute=module.execute)
            module.configure(command)
    return parser
