"""Runs 4-bit layers on ONNX Runtime's integer kernels, for CPUs on which bitsandbytes has no fast one."""

from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import torch
from onnx import TensorProto, helper, numpy_helper, save
from torch import Tensor, nn

from lingo_agent.dsp.network import open_session

MOST_THREADS = 8  # every layer has a pool of its own


class IntegerLinear(nn.Module):
    """A `Linear4bit` whose 16 levels are rounded to 8 bits, which moves none by over 0.4% of its block's largest."""

    def __init__(self, layer: Any) -> None:
        super().__init__()
        state, rows, columns = layer.weight.quant_state, layer.out_features, layer.in_features
        levels = (128 + 127 * state.code.float().numpy()).round().astype(np.uint8)
        pairs = np.stack([levels.repeat(16), np.tile(levels, 16)], axis=1).view(np.uint16)  # the two in each byte
        weights = pairs.take(layer.weight.data.numpy()).view(np.uint8).reshape(rows, -1, state.blocksize)
        scales = state.absmax.float().numpy() / 127
        sizes = {"K": columns, "N": rows, "bits": 8, "block_size": state.blocksize, "accuracy_level": 4}
        graph = helper.make_graph(
            [helper.make_node("MatMulNBits", ["x", "weights", "scales"], ["y"], domain="com.microsoft", **sizes)],
            "linear",
            [helper.make_tensor_value_info("x", TensorProto.FLOAT, None)],
            [helper.make_tensor_value_info("y", TensorProto.FLOAT, None)],
            [numpy_helper.from_array(weights, "weights"), numpy_helper.from_array(scales, "scales")],
        )
        opsets = [helper.make_opsetid("", 21), helper.make_opsetid("com.microsoft", 1)]
        with TemporaryDirectory() as scratch:  # a session made from bytes keeps them, which doubles the memory
            save(helper.make_model(graph, ir_version=10, opset_imports=opsets), file := Path(scratch, "linear.onnx"))
            self.session = open_session(file, min(torch.get_num_threads(), MOST_THREADS))
        self.bias = layer.bias

    def forward(self, inputs: Tensor) -> Tensor:
        outputs = torch.from_numpy(self.session.run(None, {"x": inputs.numpy()})[0])
        return outputs if self.bias is None else outputs + self.bias


def speed_up(network: Any) -> Any:
    """Changes `network` in place, unless the CPU has AVX-512 BF16."""
    from bitsandbytes.functional import has_avx512bf16
    from bitsandbytes.nn.modules import Linear4bit

    if has_avx512bf16():
        return network
    for name in [name for name, layer in network.named_modules() if isinstance(layer, Linear4bit)]:
        layer: Any = network.get_submodule(name)
        state = layer.weight.quant_state
        if state.nested or layer.in_features % state.blocksize:  # the kernel needs plain scales, and whole blocks a row
            layer.compute_dtype = torch.float32
        else:
            network.set_submodule(name, IntegerLinear(layer))
    # Between its small operations torch's threads spin, and take the cores from these layers.
    threads = torch.get_num_threads()
    network.base_model.register_forward_pre_hook(lambda *_: torch.set_num_threads(1))
    network.base_model.register_forward_hook(lambda *_: torch.set_num_threads(threads), always_call=True)
    return nn.Module.float(network)  # transformers' own `float` refuses a quantised model
