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
COMMANDS = ["demo", "run", "repeat", "decompose", "fit", "bench", "plugins", "prompts"]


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
    args = _parser().parse_args(arguments)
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


def _parser() -> Parser:
    parser = Parser(prog="lingo-agent", description=__doc__)
    commands = parser.add_subparsers(title="commands", metavar="COMMAND", required=True)
    for name in COMMANDS:
        module = import_module(f"{__name__}.{name}")
        text = module.__doc__ or ""
        command = commands.add_parser(name, help=text.splitlines()[0], description=text)
        command.set_defaults(execute=module.execute)
        module.configure(command)
    return parser
