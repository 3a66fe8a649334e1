"""Local language models. Nothing heavy is imported until a model is loaded."""

from lingo_agent.llm.model import LanguageModel, Question

__all__ = ["LanguageModel", "Question"]
