"""Separate heart and lung sounds, and explain what is heard. Names load on first use, so the command starts fast."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from lingo_agent.agent import Agent as Agent
    from lingo_agent.agent import run as run
    from lingo_agent.agent import separate as separate
    from lingo_agent.authoring.checks import check_plugin as check_plugin
    from lingo_agent.authoring.checks import check_tool as check_tool
    from lingo_agent.dsp.factorise import nmf as nmf
    from lingo_agent.errors import LingoError as LingoError
    from lingo_agent.files import load as load
    from lingo_agent.findings import Event as Event
    from lingo_agent.findings import Evidence as Evidence
    from lingo_agent.findings import Finding as Finding
    from lingo_agent.fitting import fit as fit
    from lingo_agent.irregular.decompose import decompose as decompose
    from lingo_agent.irregular.decomposition import Decomposition as Decomposition
    from lingo_agent.irregular.options import TransformName as TransformName
    from lingo_agent.irregular.points import kernel_widths as kernel_widths
    from lingo_agent.irregular.points import nmf_points as nmf_points
    from lingo_agent.irregular.points import point_profiles as point_profiles
    from lingo_agent.langchain import langchain_tools as langchain_tools
    from lingo_agent.record import Report as Report
    from lingo_agent.record import Step as Step
    from lingo_agent.recording import Recording as Recording
    from lingo_agent.recording import Separation as Separation
    from lingo_agent.replay import read_report as read_report
    from lingo_agent.replay import repeat as repeat
    from lingo_agent.result import Result as Result
    from lingo_agent.settings import Settings as Settings
    from lingo_agent.simulator import simulate as simulate
    from lingo_agent.tools import Evaluator as Evaluator
    from lingo_agent.tools import Extractor as Extractor
    from lingo_agent.tools import NoParameters as NoParameters
    from lingo_agent.tools import Readers as Readers
    from lingo_agent.tools import Results as Results
    from lingo_agent.tools import Solver as Solver
    from lingo_agent.tools import Suggestion as Suggestion
    from lingo_agent.tools import hookimpl as hookimpl

_NAMES = {
    "agent": ["Agent", "run", "separate"],
    "authoring.checks": ["check_plugin", "check_tool"],
    "dsp.factorise": ["nmf"],
    "errors": ["LingoError"],
    "files": ["load"],
    "findings": ["Event", "Evidence", "Finding"],
    "fitting": ["fit"],
    "irregular.decompose": ["decompose"],
    "irregular.decomposition": ["Decomposition"],
    "irregular.options": ["TransformName"],
    "irregular.points": ["kernel_widths", "nmf_points", "point_profiles"],
    "langchain": ["langchain_tools"],
    "record": ["Report", "Step"],
    "recording": ["Recording", "Separation"],
    "replay": ["read_report", "repeat"],
    "result": ["Result"],
    "settings": ["Settings"],
    "simulator": ["simulate"],
    "tools": ["Evaluator", "Extractor", "NoParameters", "Readers", "Results", "Solver", "Suggestion", "hookimpl"],
}
_MODULES = {name: module for module, names in _NAMES.items() for name in names}


def __dir__() -> list[str]:
    return sorted(_MODULES)


if not TYPE_CHECKING:  # or a type checker would accept any misspelt name

    def __getattr__(name: str) -> Any:
        if name not in _MODULES:
            raise AttributeError(f"module 'lingo_agent' has no attribute {name!r}")
        return getattr(import_module(f"lingo_agent.{_MODULES[name]}"), name)
