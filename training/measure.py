"""Measure the findings, and write the accuracy that reports show: python -m training.measure DATA"""

import argparse
import json
from collections import defaultdict
from pathlib import Path
from typing import Any

import numpy as np
from tqdm import tqdm

from lingo_agent import Agent, Finding, Recording, Separation
from lingo_agent.dsp import Array
from lingo_agent.simulator import RATE
from lingo_agent_plugins.weights import FOLDER
from training.trials import Trial, groups

SOLVER = "guided"
TOLERANCE = {"heart_rate": 5, "breathing_rate": 2}  # a minute
BEAT_TOLERANCE_S = 0.06
NORMAL = (False, "none", "regular")
CHILDREN = "children, recorded with one kind of stethoscope", ["children", "children, under the other organ"]
MANIKIN = "a manikin only, not on people", ["manikin, one organ", "manikin, both organs"]
SHOWN = {
    **dict.fromkeys(["heart_rate", "heartbeats", "murmur", "murmur_timing", "wheeze", "crackles"], CHILDREN),
    **dict.fromkeys(["rhythm", "extra_sounds", "rhonchi"], MANIKIN),
    "breathing_rate": ("the simulator only, not on people", ["simulator"]),
}


def described(name: str, answers: list[tuple[Finding, Any]]) -> str:
    """A withheld answer is never counted as right."""
    if name == "heartbeats":
        found = [np.array([(e.start_s + e.end_s) / 2 for e in got.events if e.label == "S1"]) for got, _ in answers]
        pairs = list(zip(found, (s1 for _, s1 in answers), strict=True))
        hits = sum((np.abs(s1[:, None] - heard) <= BEAT_TOLERANCE_S).any(axis=1).sum() for heard, s1 in pairs)
        beats, marked = sum(len(s1) for _, s1 in pairs), max(sum(map(len, found)), 1)
        return (
            f"found {hits / beats:.0%} of {beats} S1 within 60 ms, and {1 - hits / marked:.0%} of its marks were wrong"
        )
    withheld = f"withheld {sum(got.value is None for got, _ in answers)}"
    if name in TOLERANCE:
        right = sum(got.value is not None and abs(got.value - truth) <= TOLERANCE[name] for got, truth in answers)
        return f"within {TOLERANCE[name]} a minute in {right} of {len(answers)}, {withheld}"
    if name == "murmur_timing":
        return f"right in {sum(got.value == truth for got, truth in answers)} of {len(answers)} murmurs, {withheld}"
    present = [got.value == truth for got, truth in answers if truth not in NORMAL]
    alarms = [got.value not in (None, truth) for got, truth in answers if truth in NORMAL]
    return f"found {sum(present)} of {len(present)}, false alarm in {sum(alarms)} of {len(alarms)}, {withheld}"


def measured(agent: Agent, trials: list[Trial], separate: bool) -> dict[str, str]:
    def examine(audio: Array) -> dict[str, Finding]:
        if separate:
            return agent.run(audio, RATE).findings
        recording = Recording.of(audio, RATE)
        return agent.toolbox.findings(recording, Separation(recording.mono, recording.mono, RATE), "", [])

    answers = defaultdict(list)
    for audio, truth in tqdm(trials, leave=False, disable=None):
        findings = examine(audio)
        for name, value in truth.items():
            answers[name].append((findings[name], value))
    return {name: described(name, pairs) for name, pairs in answers.items()}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--unseparated", action="store_true", help="give both detectors the mixture; write nothing")
    args = parser.parse_args()
    agent, results = Agent(llm="none", solver=SOLVER), {}
    for group, trials in groups(args.data).items():
        results[group] = measured(agent, trials, not args.unseparated)
        print(*(f"| `{name}` | {group} | {text} |" for name, text in results[group].items()), sep="\n", flush=True)
    evidence = {
        name: {
            "measured_on": whom,
            "accuracy": {SOLVER: " ".join(f"{g.capitalize()}: {results[g][name]}." for g in shown)},
        }
        for name, (whom, shown) in SHOWN.items()
    }
    if not args.unseparated:
        (FOLDER / "evidence.json").write_text(json.dumps(evidence, indent=1) + "\n")


if __name__ == "__main__":
    main()
