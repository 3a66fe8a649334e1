"""Layers, the training loop and the ONNX export that the recipes share."""

import sys
from collections.abc import Callable
from pathlib import Path

import numpy as np
import onnx
import torch
from torch import Tensor, nn
from torch.nn import functional

WEIGHTS = Path(__file__).parent.parent / "plugins" / "weights"


class Dilated(nn.Module):
    """A residual block over three frames, `step` apart. Written with matrix products, which CPUs do fastest."""

    def __init__(self, width: int, step: int, dropout: float = 0) -> None:
        super().__init__()
        self.step, self.norm, self.dropout = step, nn.LayerNorm(width), nn.Dropout(dropout)
        self.expand, self.shrink = nn.Linear(3 * width, 2 * width), nn.Linear(2 * width, width)

    def forward(self, frames: Tensor) -> Tensor:  # (batch, frames, width)
        normal = self.norm(frames)
        padded = functional.pad(normal, (0, 0, self.step, self.step))
        context = torch.cat([padded[:, : -2 * self.step], normal, padded[:, 2 * self.step :]], dim=-1)
        return frames + self.dropout(self.shrink(functional.relu(self.expand(context))))  # type: ignore[no-any-return]


class Attention(nn.Module):
    """Lets each frame consult the ones like it: beats and breaths repeat."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.norm, self.project, self.merge = nn.LayerNorm(width), nn.Linear(width, 3 * width), nn.Linear(width, width)
        self.head = width // 2

    def forward(self, frames: Tensor) -> Tensor:
        batch = frames.shape[0]
        query, key, value = self.project(self.norm(frames)).reshape(batch, -1, 3, 2, self.head).permute(2, 0, 3, 1, 4)
        weights = torch.softmax(query @ key[:, :, ::2].transpose(-1, -2) / self.head**0.5, dim=-1)
        heard = (weights @ value[:, :, ::2]).transpose(1, 2).reshape(batch, -1, 2 * self.head)
        return frames + self.merge(heard)  # type: ignore[no-any-return]


def fit(
    network: nn.Module,
    loss: Callable[[], Tensor],
    steps: int,
    *,
    rate: float = 3e-3,
    decay: float = 0.05,
    progress: Callable[[], str] = str,
) -> None:
    """Muon for the hidden matrices and AdamW for the rest, with a linear decay of the learning rate."""
    hidden = [p for block in network.modules() if isinstance(block, Dilated | Attention) for p in block.parameters()]
    matrices = [p for p in hidden if p.ndim == 2]
    rest = [p for p in network.parameters() if all(p is not matrix for matrix in matrices)]
    optimisers: list[torch.optim.Optimizer] = [
        torch.optim.AdamW(rest, rate, (0.9, 0.98), weight_decay=0.01, fused=True)
    ]
    if matrices:
        optimisers.append(torch.optim.Muon(matrices, rate, weight_decay=decay, adjust_lr_fn="match_rms_adamw"))
    recent = []
    for step in range(1, steps + 1):
        network.train().zero_grad()
        (value := loss()).backward()
        nn.utils.clip_grad_norm_(network.parameters(), 2.0)
        for optimiser in optimisers:
            optimiser.param_groups[0]["lr"] = rate * min(step / 60, 1, 0.01 + 1.3 * (1 - step / steps))
            optimiser.step()
        recent.append(value.item())
        if step % max(100, steps // 20) == 0 or step == steps:
            network.eval()
            with torch.no_grad():
                print(f"step {step}: loss {np.mean(recent):.3f} {progress()}", file=sys.stderr, flush=True)
            recent.clear()


def export(network: nn.Module, inputs: dict[str, Tensor], outputs: list[str], path: Path) -> None:
    """Write ONNX with any batch size and length. Weights are stored at half precision and run at single."""
    axes = {name: {0: "batch", 1: f"{name}_frames"} for name in [*inputs, *outputs]}
    arguments = tuple(inputs.values())
    torch.onnx.export(
        network.eval(), arguments, path, input_names=[*inputs], output_names=outputs, dynamic_axes=axes, dynamo=False
    )
    model = onnx.load(path)
    for weight in model.graph.initializer:
        values, name = onnx.numpy_helper.to_array(weight), weight.name
        if values.dtype == np.float32 and values.size > 256:
            weight.CopyFrom(onnx.numpy_helper.from_array(values.astype(np.float16), f"{name}.half"))
            model.graph.node.insert(0, onnx.helper.make_node("Cast", [weight.name], [name], to=onnx.TensorProto.FLOAT))
    onnx.save(model, path)
