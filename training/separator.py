"""Train the mask network: python -m training.separator DATA"""

import argparse
from functools import partial
from pathlib import Path

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from lingo_agent.dsp import Array, stft
from lingo_agent_plugins.shared.prior_features import HOP, LOW_BINS, WINDOW, prior_features
from training import augment
from training.mixtures import Sources
from training.networks import WEIGHTS, Attention, Dilated, export, fit

BINS, WIDTH, PER_BIN, LOCAL = WINDOW // 2 + 1, 128, 8, 16
# Steps, samples, batch and learning rate: short excerpts learn fastest, and long ones teach it to use more beats.
STAGES = (13000, 20480, 12, 2.5e-3), (7000, 32768, 8, 7e-4)
OUTPUTS = ["logit", "imaginary"]


class MaskNetwork(nn.Module):
    """A trunk that follows the whole spectrum over seconds, and a head that refines each low bin from its phase."""

    def __init__(self) -> None:
        super().__init__()
        self.enter = nn.Linear(2 * BINS + 32 + LOW_BINS, WIDTH)
        blocks: list[nn.Module] = [Dilated(WIDTH, step) for step in (1, 2, 4, 8, 16, 32, 1, 3)]
        blocks.insert(6, Attention(WIDTH))
        blocks.insert(3, Attention(WIDTH))
        self.trunk = nn.Sequential(*blocks, nn.LayerNorm(WIDTH))
        self.coarse, self.hints = nn.Linear(WIDTH, BINS), nn.Linear(WIDTH, LOW_BINS * (LOCAL - PER_BIN))
        self.first, self.second = (nn.Conv2d(LOCAL, LOCAL, 3, padding=1) for _ in range(2))
        self.last = nn.Linear(LOCAL, 2)

    def forward(self, per_frame: Tensor, per_bin: Tensor) -> tuple[Tensor, Tensor]:
        """The heart's mask as a logit for every bin, and an imaginary part for the low ones."""
        state = self.trunk(self.enter(per_frame))
        hints = self.hints(state).reshape(state.shape[0], -1, LOW_BINS, LOCAL - PER_BIN)
        local = self.first(torch.cat([per_bin.to(hints.dtype), hints], dim=-1).permute(0, 3, 1, 2))
        local = functional.relu(local)
        fine = self.last((local + functional.relu(self.second(local))).permute(0, 2, 3, 1)).float()
        rest = (0, BINS - LOW_BINS)
        logit = self.coarse(state).float() + functional.pad(fine[..., 0], rest)
        share = torch.sigmoid(logit)
        return logit, functional.pad(fine[..., 1], rest) * share * (1 - share)


def tensors(sources: Array, noise: Array | float = 0) -> list[Tensor]:
    """Added noise belongs to neither organ: the network hears it, but its mask is judged without it."""
    _, per_frame, per_bin = prior_features(sources.sum(axis=1) + noise)
    heart, lung = stft(sources, WINDOW, HOP).swapaxes(0, 1)
    return [torch.from_numpy(array) for array in (per_frame, per_bin, heart + lung, heart)]


def errors_db(network: nn.Module, per_frame: Tensor, per_bin: Tensor, mixture: Tensor, heart: Tensor) -> list[Tensor]:
    """The error in the waveform, and one that weighs quiet bins more: murmurs and wheezes lie there."""
    with torch.autocast("cpu", torch.bfloat16):
        logit, imaginary = network(per_frame, per_bin)
    error = torch.complex(torch.sigmoid(logit), imaginary) * mixture - heart
    frames = (torch.fft.irfft(error) * torch.hann_window(WINDOW)).unflatten(-1, (4, HOP))
    wave = sum(frames[:, 3 - part : frames.shape[1] - part, part] for part in range(4)) / 1.5
    energy = mixture.real**2 + mixture.imag**2 + 1e-2
    weight = (energy + heart.real**2 + heart.imag**2) ** -0.6
    quiet = ((error.real**2 + error.imag**2) * weight).sum((1, 2)) / (energy * weight).sum((1, 2))
    return [10 * torch.log10(ratio + 2e-3) for ratio in (torch.as_tensor(wave).square().mean((1, 2)), quiet)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--out", type=Path, default=WEIGHTS / "separator.onnx")
    args = parser.parse_args()
    rng = np.random.default_rng(0)
    torch.manual_seed(0)
    sources, held_out = (Sources.read(args.data, rng, held_out=flag) for flag in (False, True))
    checks = {
        name: tensors(np.stack([held_out.pair((origin, origin), 32000, depth, 0, rng) for _ in range(48)]) / 2**0.5)
        for name, origin, depth in (
            ("patients", "patients", 0),
            ("coloured", "patients", 12),
            ("manikin", "manikin", 0),
        )
    }
    network = MaskNetwork()

    def loss(samples: int, count: int) -> Tensor:
        batch = np.stack([sources.draw(samples, rng) for _ in range(count)])
        noise = np.zeros_like(batch[:, 0])
        for row in noise[: count // 8]:
            row += augment.noise(samples, rng) * 10 ** (rng.uniform(-45, -12) / 20)
        wave, quiet = errors_db(network, *tensors(batch, noise))
        # An error in dB alone rewards a gamble on a knock that could be either organ's.
        return (wave + 15 * 10 ** (wave / 10) + 0.2 * quiet).mean()

    def progress() -> str:
        export(network, dict(zip(("per_frame", "per_bin"), checks["manikin"], strict=False)), OUTPUTS, args.out)
        return " ".join(f"{name} {-3 - errors_db(network, *batch)[0].mean():.2f} dB" for name, batch in checks.items())

    for steps, samples, count, rate in STAGES:
        fit(network, partial(loss, samples, count), steps, rate=rate, decay=0.1, progress=progress)


if __name__ == "__main__":
    main()
