"""The report's summary. The model composes it from sentences that the findings make true, so it can invent nothing."""

from dataclasses import dataclass
from typing import Any, Literal

from lingo_agent.advice import object_schema
from lingo_agent.errors import LingoError
from lingo_agent.findings import Finding
from lingo_agent.llm import LanguageModel, Question
from lingo_agent.prompts import Prompts
from lingo_agent.settings import Settings
from lingo_agent.toolbox import noting


@dataclass(frozen=True)
class Summary:
    """Named as the report's fields are."""

    summary: str
    summary_by: Literal["llm", "plain"] = "plain"
    summary_prompt: str | None = None
    summary_reply: str | None = None


def sentences(prompts: Prompts, findings: dict[str, Finding]) -> dict[str, list[str]]:
    """For each part of the summary, the sentences allowed in it. wording.j2 gives them as `part | sentence` lines."""
    parts: dict[str, list[str]] = {}
    for line in prompts.render("wording", {"findings": _one_line(findings)}).splitlines():
        part, bar, sentence = line.partition("|")
        if bar and (sentence := " ".join(sentence.split())) not in parts.get(part.strip(), ()):
            parts.setdefault(part.strip(), []).append(sentence)
    return parts


def summary_question(prompts: Prompts, findings: dict[str, Finding]) -> Question:
    parts = sentences(prompts, findings)
    schema = object_schema({part: {"enum": allowed} for part, allowed in parts.items()})
    return prompts.question("summary", {"findings": _one_line(findings), "sentences": parts}, schema)


def summarise(
    model: LanguageModel | None, prompts: Prompts, findings: dict[str, Finding], settings: Settings, notes: list[str]
) -> Summary:
    """Without a model, or if its reply fails the check, the first sentence of every part."""
    parts = sentences(prompts, findings)

    def checked(answer: dict[str, Any]) -> str:
        if answer.keys() != parts.keys() or any(answer[part] not in parts[part] for part in parts):
            raise LingoError("its summary said something that the findings do not support")
        return " ".join(answer[part] for part in parts)

    if model:
        question = summary_question(prompts, findings)
        with noting(notes):
            reply, text = model.ask(question, checked, settings)
            return Summary(text, "llm", question.text, reply)
    return Summary(" ".join(allowed[0] for allowed in parts.values()))


def _one_line(findings: dict[str, Finding]) -> dict[str, dict[str, Any]]:
    """A line break in a plugin's text must not start a sentence of its own."""
    return {
        name: {key: " ".join(value.split()) if isinstance(value, str) else value for key, value in finding}
        for name, finding in findings.items()
    }
