"""Split any sound into components, with a picture and a table of their points."""

import argparse
from pathlib import Path
from typing import Any, get_args

from lingo_agent.cli.options import add_settings, settings_from
from lingo_agent.errors import LingoError
from lingo_agent.irregular.options import Options, TransformName

FORMS: dict[str, dict[str, Any]] = {
    "transform": {"choices": get_args(TransformName)},
    "onsets": {"action": argparse.BooleanOptionalAction},
}


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("file", type=Path, metavar="FILE", help="The sound to take apart.")
    parser.add_argument("--out", type=Path, metavar="DIR", help="The folder for the results (default: out/NAME-parts).")
    for name, field in Options.model_fields.items():
        text = f"{field.description}" + ("" if field.default is None else f" (default: {field.default})")
        form = FORMS.get(name, {"metavar": "N"})
        parser.add_argument(f"--{name.replace('_', '-')}", default=field.default, help=text, **form)
    add_settings(parser, ["channels", "start", "end"])


def execute(args: argparse.Namespace) -> int:
    from lingo_agent.files import load
    from lingo_agent.irregular.decompose import decompose
    from lingo_agent.irregular.files import names
    from lingo_agent.report.folder import prepare

    options = Options.of(**{name: getattr(args, name) for name in Options.model_fields})
    audio, rate = load(args.file, **settings_from(args))
    files = names(options.components)
    folder = prepare(args.out or Path("out", f"{args.file.stem}-parts"), files, [args.file])
    try:
        decomposition = decompose(audio, rate, **options.model_dump())
    except LingoError as error:
        raise LingoError(f"{args.file}: {error}") from None
    decomposition.save(folder, [args.file])
    print(*(folder / name for name in files), sep="\n")
    return 0
