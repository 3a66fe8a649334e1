"""Train the blind score on mixtures that the separator has not seen: python -m training.blind DATA"""

import argparse
import math
from pathlib import Path

import numpy as np
import torch
from numpy.random import Generator
from torch import Tensor, nn
from torch.nn import functional

from lingo_agent.dsp import Array
from training.candidates import scored
from training.mixtures import Sources
from training.networks import WEIGHTS, export, fit

WIDTH, MEMBERS, BATCH = 48, 4, 32
AGREEMENT, CONTEXT = [0, 3], 5  # among the signs: each part with the prior's; the last, which describe the recording
NOISE = 0.1  # shifts the signs of a mixture in training, so that the networks cannot tell which one it is
PRIOR, NEAR = 0.9, 0.04  # the prior's squared correlation with the truth; how far below 1 a candidate's counts as near


class Critic(nn.Module):
    """The SI-SDR that agreement with the prior implies, corrected by the mean of a few small networks.

    On one channel, candidates near the prior's own answer get no correction: its noise would rank them.
    """

    def __init__(self, signs: int) -> None:
        super().__init__()
        self.offset = nn.Linear(CONTEXT, 1)
        self.members = nn.ModuleList(
            nn.Sequential(nn.Linear(signs, WIDTH), nn.SiLU(), nn.Linear(WIDTH, WIDTH), nn.SiLU(), nn.Linear(WIDTH, 1))
            for _ in range(MEMBERS)
        )

    def each(self, signs: Tensor) -> Tensor:  # (mixtures, candidates, signs) to (members, mixtures, candidates) dB
        shared = torch.sigmoid(signs[..., AGREEMENT] * 2 * math.log(10))  # squared correlations
        implied = 10 * torch.log10(PRIOR * shared / (1 - PRIOR * shared) + 1e-6).mean(dim=-1)
        several_channels = signs[..., -2]
        reach = torch.maximum(((1 - shared.amax(dim=-1)) / NEAR - 1).clamp(0, 1), several_channels)
        heard = signs + NOISE * torch.randn_like(signs[..., :1, :]) if self.training else signs
        corrections = torch.stack([20 * member(2 * heard)[..., 0] for member in self.members])
        offset: Tensor = self.offset(signs[..., -CONTEXT:])[..., 0]
        return implied + 10 * offset + reach * corrections

    def forward(self, signs: Tensor) -> Tensor:
        return self.each(signs).mean(dim=0)


def train(mixtures: list[tuple[Array, Array]], steps: int, rng: Generator) -> Critic:
    """Differences within a mixture count most, and small ones as much as large: the loop chooses by them."""
    network, most = Critic(mixtures[0][0].shape[1]), max(len(scores) for _, scores in mixtures)
    signs = torch.from_numpy(np.stack([np.resize(found, (most, found.shape[1])) for found, _ in mixtures]))
    truth = torch.from_numpy(np.stack([np.resize(scores, most) for _, scores in mixtures]))

    def loss() -> Tensor:
        rows = rng.integers(len(signs), size=BATCH)
        error = network.each(signs[rows]) - truth[rows]
        gaps = (truth[rows, :, None] - truth[rows, None]).abs()
        relative = ((error[..., None] - error[..., None, :]).abs() / (gaps + 0.3)).mean()
        return relative + 0.05 * functional.smooth_l1_loss(error, torch.zeros_like(error))

    fit(network, loss, steps, rate=6e-3)
    return network.eval()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--mixtures", type=int, default=450)
    parser.add_argument("--steps", type=int, default=4000)
    parser.add_argument("--out", type=Path, default=WEIGHTS / "blind.onnx")
    args = parser.parse_args()
    rng = np.random.default_rng(0)
    torch.manual_seed(0)
    sources = Sources.read(args.data, rng, held_out=True)
    mixtures = [scored(sources, number, rng) for number in range(args.mixtures)]
    network = train(mixtures, args.steps, rng)
    export(network, {"signs": torch.from_numpy(mixtures[0][0])[None]}, ["score"], args.out)


if __name__ == "__main__":
    main()
