"""Finds a model's files. The network is touched only when they are not on the machine."""

import json
import logging
from collections.abc import Callable
from pathlib import Path

from lingo_agent.errors import LingoError

LLAMA2 = "meta-llama/Llama-2-7b-chat-hf"
SMALL = "HuggingFaceTB/SmolLM2-1.7B-Instruct"
CONTEXT_TOKENS = 4096  # Llama-2's
CHAT_TOKENS = 32  # room for what a chat template adds
# Safetensors only: pickled weights could run code.
WANTED = ["*.json", "model*.safetensors", "merges.txt", "tokenizer.model", "*.jinja"]
log = logging.getLogger(__name__)


def resolve(name: str) -> str:
    if name == "auto":
        return LLAMA2 if on_disk(LLAMA2) else SMALL
    return LLAMA2 if name == "llama2" else name


def on_disk(name: str) -> Path | None:
    """The folder that `name` is, or its complete copy in the Hugging Face cache."""
    from huggingface_hub import try_to_load_from_cache
    from huggingface_hub.errors import HFValidationError

    if Path(name).is_dir():
        return Path(name)
    try:
        config = try_to_load_from_cache(name, "config.json")
    except HFValidationError:
        return None
    if not isinstance(config, str):
        return None
    folder = Path(config).parent
    index = folder / "model.safetensors.index.json"
    shards = json.loads(index.read_text())["weight_map"].values() if index.exists() else ["model.safetensors"]
    complete = all((folder / file).exists() for file in {*shards, "tokenizer_config.json"})
    return folder if complete and any(folder.glob("tokenizer.*")) else None


def token_counter(name: str) -> tuple[Callable[[str], int], int]:
    """How to count a prompt's tokens, and how many fit. For a model that is not on disk, a cautious estimate."""
    folder = on_disk(resolve(name))
    if not (folder and (folder / "tokenizer.json").exists()):
        return lambda text: round(len(text.encode()) / 2.5) + CHAT_TOKENS, CONTEXT_TOKENS
    from tokenizers import Tokenizer

    tokenizer, config = (
        Tokenizer.from_file(str(folder / "tokenizer.json")),
        json.loads((folder / "config.json").read_text()),
    )
    return lambda text: len(tokenizer.encode(text)) + CHAT_TOKENS, config.get("max_position_embeddings", CONTEXT_TOKENS)


def fetch(name: str) -> Path:
    if folder := on_disk(name):
        return folder
    from huggingface_hub import errors, snapshot_download

    try:
        files = snapshot_download(name, allow_patterns=WANTED, ignore_patterns="*/*", dry_run=True)
        gigabytes = sum(file.file_size or 0 for file in files if file.will_download) / 1e9
        log.info("downloading %s once, %.1f GB; --llm none runs without a model", name, gigabytes)
        return Path(snapshot_download(name, allow_patterns=WANTED, ignore_patterns="*/*"))
    except errors.HFValidationError:
        raise LingoError(f"model {name} is neither a folder nor a hub name; check the path") from None
    except Exception as error:
        raise LingoError(
            f"model {name} could not be downloaded ({type(error).__name__}); check its name and your connection, and "
            f"if it is gated, accept its terms at https://huggingface.co/{name} and run `hf auth login`; "
            "or use --llm none"
        ) from error
