"""A transformers model in 4 bits as a LangChain chat model, with decoding constrained to a JSON schema.

`ChatHuggingFace` can neither constrain a local model, nor skip the tokens that a schema forces, nor keep a prefix.
"""

import time
from pathlib import Path
from typing import Any, Self

import llguidance
import llguidance.hf
import torch
import transformers
from langchain_core.language_models import BaseChatModel
from langchain_core.messages import AIMessage, BaseMessage, convert_to_openai_messages
from langchain_core.outputs import ChatGeneration, ChatResult
from pydantic import PrivateAttr

from lingo_agent.errors import LingoError
from lingo_agent.llm import quantised

# Prompts are read, and reused, in whole blocks: rounding, and so the reply, never depends on what came before.
BLOCK = 48
COMPACT: Any = {"whitespace_flexible": False, "item_separator": ", ", "key_separator": ": "}


class LocalChat(BaseChatModel):
    network: Any
    tokenizer: Any
    vocabulary: Any
    _prefixes: dict[str, tuple[list[int], Any]] = PrivateAttr(default_factory=dict)  # by topic: tokens, their cache

    @classmethod
    def load(cls, folder: Path) -> Self:
        tokenizer: Any = transformers.AutoTokenizer.from_pretrained(folder)
        if not tokenizer.chat_template:
            raise LingoError(f"model {folder} has no chat template; choose an instruct or chat model")
        network = quantised.load(folder)
        vocabulary = llguidance.hf.from_tokenizer(tokenizer, n_vocab=network.get_output_embeddings().out_features)
        return cls(network=network, tokenizer=tokenizer, vocabulary=vocabulary, cache=False)

    @property
    def _llm_type(self) -> str:
        return "lingo-agent-transformers"

    def _generate(
        self, messages: list[BaseMessage], stop: list[str] | None = None, run_manager: Any = None, **options: Any
    ) -> ChatResult:
        chat = convert_to_openai_messages(messages)
        prompt = self.tokenizer.apply_chat_template(chat, add_generation_prompt=True, return_dict=True)["input_ids"]
        context = self.network.config.get_text_config().max_position_embeddings
        if len(prompt) + options["max_tokens"] > context:
            raise LingoError(f"the prompt has {len(prompt)} tokens, too many for a context of {context}; shorten it")
        with torch.inference_mode():
            tokens, finished = self._decode(prompt, **options)
        reply = AIMessage(self.vocabulary.decode_str(tokens))
        info = {"finish_reason": "stop" if finished else "length"}
        return ChatResult(generations=[ChatGeneration(message=reply, generation_info=info)])

    def _decode(
        self,
        prompt: list[int],
        *,
        schema: dict[str, Any],
        topic: str,
        max_tokens: int,
        timeout_s: float,
        temperature: float,
        top_p: float,
        seed: int,
    ) -> tuple[list[int], bool]:
        deadline, generator = time.monotonic() + timeout_s, torch.Generator().manual_seed(seed)
        grammar = llguidance.LLMatcher.grammar_from_json_schema(schema, overrides=COMPACT)
        matcher = llguidance.LLMatcher(self.vocabulary, grammar, log_level=0)
        cache = self._read(prompt[: (len(prompt) - 1) // BLOCK * BLOCK], topic)
        reply: list[int] = []
        while len(reply) <= max_tokens and time.monotonic() < deadline:
            if matcher.is_error():
                raise LingoError(f"the reply's schema cannot be enforced: {matcher.get_error()}")
            if matcher.is_accepting():
                return reply, True
            tokens = matcher.compute_ff_tokens()
            if not tokens:
                allowed = torch.frombuffer(bytearray(matcher.compute_logit_bias()), dtype=torch.uint8).nonzero()[:, 0]
                logits = self._logits((prompt + reply)[cache.get_seq_length() :], cache)[allowed]
                tokens = [int(allowed[_sample(logits, temperature, top_p, generator)])]
            matcher.consume_tokens(tokens)
            reply += tokens
        return reply, False

    def _read(self, blocks: list[int], topic: str) -> Any:
        """A cache that holds `blocks`, reusing as much as the topic's last prompt shares with them."""
        known, cache = self._prefixes.pop(topic, ([], transformers.DynamicCache()))
        same = next((n for n, (a, b) in enumerate(zip(known, blocks, strict=False)) if a != b), len(known))
        kept = min(same, len(blocks)) // BLOCK * BLOCK
        cache.crop(kept - cache.get_seq_length())
        for start in range(kept, len(blocks), BLOCK):
            self.network.base_model(self._batch(blocks[start : start + BLOCK]), cache=cache, use_cache=True)
        self._prefixes[topic] = blocks, cache
        return cache

    def _logits(self, tokens: list[int], cache: Any) -> torch.Tensor:
        output = self.network(self._batch(tokens), cache=cache, use_cache=True, logits_to_keep=1)
        return torch.as_tensor(output.logits[0, -1]).float().cpu()

    def _batch(self, tokens: list[int]) -> torch.Tensor:
        return torch.tensor([tokens], device=self.network.device)


def _sample(logits: torch.Tensor, temperature: float, top_p: float, generator: torch.Generator) -> int:
    chances, order = torch.softmax(logits / max(temperature, 1e-4), dim=0).sort(descending=True)
    nucleus = chances * (chances.cumsum(0) - chances < top_p)
    return int(order[torch.multinomial(nucleus, 1, generator=generator)])
