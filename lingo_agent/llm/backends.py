"""The three ways to run a model: transformers, a GGUF file and an OpenAI-compatible server."""

import ipaddress
import os
import warnings
from collections.abc import Callable
from dataclasses import dataclass
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING, Any
from urllib.parse import urlsplit

from lingo_agent.errors import LingoError
from lingo_agent.llm import weights
from lingo_agent.settings import Settings

if TYPE_CHECKING:
    from langchain_core.language_models import BaseChatModel

    from lingo_agent.llm.model import Question

KEY_VARIABLE = "LINGO_AGENT_API_KEY"


@dataclass(frozen=True)
class Backend:
    """A LangChain chat model, and how it wants the schema, the seed and the sampling settings."""

    chat: BaseChatModel
    options: Callable[[Question, Settings, int], dict[str, Any]]


def connect(name: str, settings: Settings) -> Backend:
    if settings.llm_url:
        return _server(name, settings.llm_url)
    return _gguf(Path(name)) if name.endswith(".gguf") else _transformers(name)


def check_server(settings: Settings) -> None:
    """Judged from the address as written: looking a name up would already leave the machine."""
    try:
        url = urlsplit(settings.llm_url or "")
        if url.scheme not in ("http", "https") or not url.hostname or url.port == 0:
            raise ValueError
    except ValueError:
        raise LingoError("llm_url is no address; write it like http://127.0.0.1:11434/v1") from None
    if url.username is not None:
        raise LingoError(f"llm_url holds a login, which reports would keep; put the key in {KEY_VARIABLE}")
    try:
        local = ipaddress.ip_address(url.hostname).is_loopback
    except ValueError:
        local = url.hostname == "localhost"
    if not local and not settings.allow_remote:
        raise LingoError(f"{url.hostname} is not this machine; set allow_remote to send measurements there")
    if settings.llm == "auto":
        raise LingoError("with llm_url, set llm to the name of a model that the server offers")


def _sampling(settings: Settings, seed: int) -> dict[str, Any]:
    return {"temperature": settings.temperature, "top_p": settings.top_p, "seed": seed}


def _transformers(name: str) -> Backend:
    folder = weights.fetch(name)
    from lingo_agent.llm.local import LocalChat

    def options(question: Question, settings: Settings, seed: int) -> dict[str, Any]:
        limits = {"max_tokens": settings.max_tokens, "timeout_s": settings.llm_timeout_s}
        return _sampling(settings, seed) | limits | {"schema": question.schema, "topic": question.name}

    return Backend(LocalChat.load(folder), options)


def _gguf(path: Path) -> Backend:
    if not path.is_file():
        raise LingoError(f"model file {path} does not exist; check the path")
    if not find_spec("llama_cpp"):
        raise LingoError("a GGUF model needs the gguf extra: pip install llama-cpp-python")
    with warnings.catch_warnings(action="ignore"):  # langchain-community warns on import
        from langchain_community.chat_models.llamacpp import ChatLlamaCpp

    chat = ChatLlamaCpp(
        model_path=str(path), n_ctx=weights.CONTEXT_TOKENS, n_batch=256, streaming=False, verbose=False, cache=False
    )

    def options(question: Question, settings: Settings, seed: int) -> dict[str, Any]:
        chat.client.reset()  # or the reply would depend on which prompt came before
        response_format = {"type": "json_object", "schema": question.schema}
        limits = {"max_tokens": settings.max_tokens, "repeat_penalty": 1.0}
        return _sampling(settings, seed) | limits | {"response_format": response_format}

    return Backend(chat, options)


def _server(name: str, url: str) -> Backend:
    from langchain_openai import ChatOpenAI
    from openai import DefaultHttpxClient
    from pydantic import SecretStr

    # No proxy, redirect or OpenAI key from the environment: the prompt goes to this address and nowhere else.
    chat = ChatOpenAI(
        model=name,
        base_url=url,
        api_key=SecretStr(os.environ.get(KEY_VARIABLE) or "unused"),
        openai_proxy=None,
        http_client=DefaultHttpxClient(trust_env=False, follow_redirects=False),
        max_retries=0,
        use_responses_api=False,
        cache=False,
    )

    def options(question: Question, settings: Settings, seed: int) -> dict[str, Any]:
        response_format = {"type": "json_schema", "json_schema": {"name": "answer", "schema": question.schema}}
        # In the body as it stands: LangChain would rename max_tokens and parse the reply its own way.
        body = {"response_format": response_format, "max_tokens": settings.max_tokens}
        return _sampling(settings, seed) | {"extra_body": body, "timeout": settings.llm_timeout_s}

    return Backend(chat, options)
