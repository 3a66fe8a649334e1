"""The error that users are meant to read."""

import difflib
from collections.abc import Iterable


class LingoError(ValueError):
    """Bad input, a bad setting or a failed tool. The message is one line: what was found and what to try."""


def one_line(error: BaseException) -> str:
    """Any error as one line, with its type unless the message was written for users."""
    from pydantic import ValidationError

    if isinstance(error, ValidationError):
        return "; ".join(
            f"{'.'.join(map(str, item['loc']))}={item['input']!r}: {item['msg']}" if item["loc"] else item["msg"]
            for item in error.errors()
        ).replace("Value error, ", "")
    text = " ".join(str(error).split())
    return text if isinstance(error, LingoError) else f"{type(error).__name__}: {text}"


def unknown(what: str, name: str, choices: Iterable[str]) -> str:
    """The message for a misspelt name."""
    choices = sorted(choices)
    close = difflib.get_close_matches(name, choices, 1)
    advice = f"did you mean {close[0]}?" if close else f"choose from {', '.join(choices) or 'none'}"
    return f"unknown {what} {name!r}; {advice}"
