"""A model's weights in 4 bits. A CPU takes most of a minute to quantise them, so the result is kept on disk."""

import hashlib
import logging
import sys
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import torch
import transformers
from huggingface_hub import cached_assets_path
from safetensors import SafetensorError

from lingo_agent.llm.integer_layers import speed_up

log = logging.getLogger(__name__)


def load(folder: Path) -> Any:
    _import_bitsandbytes()
    transformers.logging.set_tqdm_hook(lambda bar, args, options: bar(*args, **options | {"disable": None}))
    if torch.cuda.is_available():
        return _quantise(folder, torch.bfloat16 if torch.cuda.is_bf16_supported() else torch.float16, "auto")
    return speed_up(_kept_or_quantised(folder))


def _kept_or_quantised(folder: Path) -> Any:
    with suppress(OSError, SafetensorError):
        if (kept := _place(folder)).is_dir():
            return transformers.AutoModelForCausalLM.from_pretrained(kept, dtype=torch.bfloat16, device_map="cpu")
    log.info("converting the model to 4 bits, which later runs will skip")
    network = _quantise(folder, torch.bfloat16, "cpu")
    try:
        kept = _place(folder)
        with TemporaryDirectory(dir=kept.parent) as scratch:  # so that no other run sees half a copy
            network.save_pretrained(Path(scratch, "model"))
            with suppress(FileNotFoundError):
                kept.rename(Path(scratch, "replaced"))
            Path(scratch, "model").rename(kept)
    except (OSError, SafetensorError) as error:
        log.warning("the converted model could not be kept (%s)", error)
    return network


def _place(folder: Path) -> Path:
    """Where the copy of these very files belongs."""
    files = sorted((str(file.resolve()), file.stat().st_size, file.stat().st_mtime_ns) for file in folder.glob("*.*"))
    return cached_assets_path("lingo-agent", "models", "nf4") / hashlib.sha256(repr(files).encode()).hexdigest()[:16]


def _quantise(folder: Path, dtype: torch.dtype, device: str) -> Any:
    four_bit = transformers.BitsAndBytesConfig(
        load_in_4bit=True, bnb_4bit_quant_type="nf4", bnb_4bit_compute_dtype=dtype
    )
    return transformers.AutoModelForCausalLM.from_pretrained(
        folder, quantization_config=four_bit, dtype=dtype, device_map=device
    )


def _import_bitsandbytes() -> None:
    """On import it asks the hub for an optional kernel if `kernels` is installed, and logs a failure if not."""
    logging.getLogger("bitsandbytes.backends.cpu.ops").setLevel(logging.ERROR)
    before = sys.modules.pop("kernels", None)
    sys.modules["kernels"] = None  # type: ignore[assignment]
    try:
        import bitsandbytes  # noqa: F401
    finally:
        del sys.modules["kernels"]
        if before:
            sys.modules["kernels"] = before
