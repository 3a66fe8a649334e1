"""One way to ask any model for JSON that fits a schema, with bounded retries and no tracing."""

import json
import logging
import os
import re
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any

from lingo_agent.errors import LingoError, one_line
from lingo_agent.llm import backends, weights
from lingo_agent.settings import Settings

if TYPE_CHECKING:
    from langchain_core.messages import BaseMessage

ATTEMPTS = 2
log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Question:
    """A rendered prompt, and the JSON schema that the reply has to fit."""

    name: str
    system: str
    user: str
    schema: dict[str, Any]
    templates: dict[str, str]

    @property
    def text(self) -> str:
        return f"{self.system}\n\n{self.user}".strip()

    def messages(self) -> list[BaseMessage]:
        from langchain_core.messages import HumanMessage, SystemMessage

        return [SystemMessage(self.system), HumanMessage(self.user)] if self.system else [HumanMessage(self.user)]


class LanguageModel:
    """The model that the settings name. It is loaded on first use."""

    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        if settings.llm_url:
            backends.check_server(settings)
        self.name = settings.llm if settings.llm_url else weights.resolve(settings.llm)

    @cached_property
    def backend(self) -> backends.Backend:
        log.info("language model: %s", self.name)
        try:
            return backends.connect(self.name, self._settings)
        except LingoError:
            raise
        except Exception as error:
            raise LingoError(f"model {self.name} cannot be loaded ({one_line(error)[:300]}); try another") from error

    def ask[Answer](
        self, question: Question, read: Callable[[dict[str, Any]], Answer], settings: Settings
    ) -> tuple[str, Answer]:
        """The reply and what `read` makes of it. `read` raises LingoError to refuse one, which costs an attempt."""
        for attempt in range(ATTEMPTS):
            seed = zlib.crc32(f"{settings.seed} {attempt} {question.text}".encode()) % 2**31
            try:
                options = self.backend.options(question, settings, seed)
                with _untraced():
                    message = self.backend.chat.invoke(question.messages(), **options)
                if message.response_metadata.get("finish_reason") == "length":
                    raise LingoError("its reply was cut off; raise max_tokens or llm_timeout_s")
                reply = re.sub(r"(?s)^.*</think>", "", message.text).strip()
                return reply, read(_object(reply))
            except Exception as error:
                fault = one_line(error)[:300]
        raise LingoError(f"model {self.name} gave no usable reply to {question.name}.j2 in {ATTEMPTS} tries: {fault}")


def _object(reply: str) -> dict[str, Any]:
    try:
        return dict(json.loads(reply[reply.index("{") : reply.rindex("}") + 1]))
    except ValueError:
        raise LingoError("its reply was not a JSON object") from None


@contextmanager
def _untraced() -> Iterator[None]:
    """LangSmith's variables would send prompts off the machine, and their older forms make LangChain raise."""
    from langsmith import tracing_context

    hidden = {name: os.environ.pop(name) for name in ("LANGCHAIN_TRACING", "LANGCHAIN_HANDLER") if name in os.environ}
    try:
        with tracing_context(enabled=False, parent=False):
            yield
    finally:
        os.environ.update(hidden)
