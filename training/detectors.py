"""Train the heart and lung detectors and set their thresholds: python -m training.detectors DATA

One network is trained for each fold of patients. Their answers on the patients that they did not see give the
calibration, and the shipped file holds them all.
"""

import argparse
import json
from pathlib import Path

import numpy as np
import torch
from numpy.random import Generator
from torch import Tensor, nn
from torch.nn import functional

from lingo_agent.dsp import Array
from lingo_agent_plugins.shared.detector_features import BANDS, FRAMES, STATES, WHOLE, pooled
from training.calibration import calibrate
from training.examples import FOLDS, Example, Examples
from training.networks import WEIGHTS, Dilated, export, fit

WIDTH, BATCH = 64, 8
STEPS = {"heart": (1, 2, 4, 8, 16, 32, 2), "lung": (1, 2, 4, 8, 24)}


class Detector(nn.Module):
    """Small filters that slide over time and frequency, then blocks that span a few beats or a breath."""

    def __init__(self, organ: str) -> None:
        super().__init__()
        layers: list[nn.Module] = []
        for before, after in ((8, 16), (16, 32), (32, 32)):
            layers += [nn.Conv2d(before, after, 3, (1, 2), 1, bias=False), nn.BatchNorm2d(after), nn.ReLU()]
        self.filters = nn.Sequential(*layers)
        self.enter = nn.Sequential(nn.Dropout(0.1), nn.Linear(32 * (BANDS // 8 + 1), WIDTH))
        blocks = [Dilated(WIDTH, step) for step in STEPS[organ]]
        outputs = len(FRAMES[organ]) + 2 * len(WHOLE[organ])
        self.trunk = nn.Sequential(*blocks, nn.LayerNorm(WIDTH), nn.Linear(WIDTH, outputs))

    def forward(self, features: Tensor) -> Tensor:  # (batch, frames, BANDS, 8)
        found = self.filters(features.permute(0, 3, 1, 2)).permute(0, 2, 3, 1)
        found = torch.cat([found.flatten(2), found.amax(dim=2)], dim=-1)  # a wheeze is a wheeze at any pitch
        return torch.as_tensor(self.trunk(self.enter(found))).float()


class Ensemble(nn.Module):
    """Gives (batch, frames, members, outputs). Each member attends to its own frames, so pooling precedes the mean."""

    def __init__(self, members: list[Detector]) -> None:
        super().__init__()
        self.members = nn.ModuleList(members)

    def forward(self, features: Tensor) -> Tensor:
        return torch.stack([member(features) for member in self.members], dim=2)


def _known(logits: Tensor, targets: Tensor) -> Tensor:
    """Cross-entropy, summed over outputs and averaged over the rest; NaN targets count as nothing."""
    losses = functional.binary_cross_entropy_with_logits(logits, targets.nan_to_num(), reduction="none")
    return (losses * targets.isfinite()).sum(dim=-1).mean()


def train(organ: str, examples: list[Example], steps: int, rng: Generator) -> Detector:
    network = Detector(organ).to(memory_format=torch.channels_last)
    states = len(STATES) * (organ == "heart")
    present = np.array([np.nansum(example.targets[organ][1][1:]) > 0.5 for example in examples])
    chances = np.array([1 if organ in example.clips else 0.4 for example in examples]) * (1 + 0.5 * present)

    def loss() -> Tensor:
        batch = [examples[index] for index in rng.choice(len(examples), BATCH, p=chances / chances.sum())]
        features = torch.from_numpy(np.stack([example.inputs(organ) for example in batch]))
        for row in features:
            low = rng.integers(BANDS)
            row[:, low : low + rng.integers(7)] = 0
            lowest, highest = rng.normal(0, 0.25, 2)  # another level and tilt
            row[..., ::4] += torch.linspace(lowest, highest, BANDS)[:, None]
        per_frame, whole = (torch.from_numpy(np.stack([x.targets[organ][n] for x in batch])) for n in (0, 1))
        with torch.autocast("cpu", torch.bfloat16):
            outputs = network(features)
        frames, logits, weights = outputs.split([len(FRAMES[organ]), len(WHOLE[organ]), len(WHOLE[organ])], dim=-1)
        segmentation = -(frames[..., :states].log_softmax(dim=-1) * per_frame[..., :states].nan_to_num()).sum(-1).mean()
        verdicts = _known((logits * weights.softmax(dim=1)).sum(dim=1), whole * 0.98 + 0.01)
        return torch.as_tensor(
            segmentation + 2 * _known(frames[..., states:], per_frame[..., states:]) + 0.3 * verdicts
        )

    fit(network, loss, steps, rate=3e-3, decay=0.2)
    return network.eval()


def answers(network: nn.Module, organ: str, examples: list[Example]) -> list[Array]:
    with torch.no_grad():
        return [network(torch.from_numpy(example.inputs(organ))[None])[0].numpy() for example in examples]


def build(organ: str, drawn: list[Example], whole: list[Example], steps: int, out: Path, rng: Generator) -> None:
    members, unseen, logits = [], [], []
    for fold in range(FOLDS):
        members.append(train(organ, [example for example in drawn if example.fold(organ) != fold], steps, rng))
        held_out = [example for example in whole if example.fold(organ) == fold]
        unseen += held_out
        logits += [pooled(outputs, organ)[0] for outputs in answers(Ensemble(members[-1:]), organ, held_out)]
        thresholds = calibrate(organ, np.array(logits), unseen)
    export(Ensemble(members), {"features": torch.from_numpy(drawn[0].inputs(organ))[None]}, ["outputs"], out)
    out.with_suffix(".json").write_text(json.dumps(thresholds, indent=1) + "\n")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--examples", type=int, default=10000)
    parser.add_argument("--steps", type=int, default=1500)
    parser.add_argument("--out", type=Path, default=WEIGHTS)
    args = parser.parse_args()
    rng = np.random.default_rng(0)
    torch.manual_seed(0)
    source = Examples(args.data, rng)
    drawn = [source.draw() for _ in range(args.examples)]
    for organ in FRAMES:
        build(organ, drawn, list(source.whole(organ)), args.steps, args.out / f"{organ}.onnx", rng)


if __name__ == "__main__":
    main()
