"""Calls one extractor outside a run."""

from typing import Any

from lingo_agent.errors import LingoError
from lingo_agent.recording import Recording, Separation
from lingo_agent.registry import Registry
from lingo_agent.tools import Extractor, Results


def needs_of(extractor: Extractor, registry: Registry, recording: Recording, separation: Separation) -> Results:
    """The merged results of the extractors that it needs, at their defaults."""

    def merged(tool: Extractor, path: tuple[str, ...]) -> Results:
        if tool.name in path:
            raise LingoError(f"its needs form a circle: {' > '.join((*path, tool.name))}")
        needed: dict[str, Any] = {}
        for other in (registry.get(Extractor, name) for name in tool.needs):
            needed |= other.function(recording, separation, other.parameters(), merged(other, (*path, tool.name)))
        return needed

    return merged(extractor, ())
