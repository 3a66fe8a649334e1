"""SmolLM2-135M through transformers, a GGUF file and llama.cpp's server."""

import json
import os
import shutil
import socket
import subprocess
import sys
import time

import httpx2
import pytest
import torch
from bitsandbytes.functional import dequantize_4bit
from bitsandbytes.nn import Linear4bit
from everyday import record
from small_model import NAME, write_gguf

from lingo_agent import Agent, simulate
from lingo_agent.llm.integer_layers import IntegerLinear
from lingo_agent.llm.weights import fetch
from lingo_agent.summary import sentences

PAIR = simulate(8, murmur="systolic", lung_sound="wheeze", channels=2).audio


def tunes_and_summarises(agent):
    result = agent.run(PAIR, 4000)
    assert result.report.notes == []
    assert json.loads(result.steps[1].reply)["solver"] == result.steps[1].solver
    assert result.steps[1].templates.keys() == {"system", "lingo" if agent.settings.solver == "lingo" else "propose"}
    assert result.report.summary_by == "llm"
    allowed = sentences(agent.prompts, result.findings)
    assert sum(sentence in result.summary for part in allowed.values() for sentence in part) == len(allowed)
    return result


def test_transformers_in_four_bits_gives_the_same_run_whatever_came_before():
    agent = Agent(llm=NAME, solver="lingo", rounds=2)
    first = tunes_and_summarises(agent)
    assert first.steps[1].proposed_by == "llm"
    assert agent.model.backend.chat.network.is_loaded_in_4bit
    tunes_and_summarises(agent.using(solver="auto", rounds=1))
    assert agent.run(PAIR, 4000).report == first.report

    cut_off = agent.using(max_tokens=3).run(PAIR, 4000).report
    assert (len(cut_off.steps), cut_off.summary_by) == (1, "plain")
    assert "cut off" in cut_off.notes[0]


def test_the_kept_four_bit_copy_answers_as_the_fresh_one_did(tmp_path, monkeypatch, caplog):
    monkeypatch.setattr("huggingface_hub.utils._cache_assets.HF_ASSETS_CACHE", tmp_path)
    with caplog.at_level("INFO", "lingo_agent"):
        fresh, kept = (Agent(llm=NAME, solver="lingo", rounds=1).run(PAIR, 4000).report for _ in range(2))
    assert caplog.text.count("converting") == 1
    assert kept == fresh


@pytest.mark.parametrize("tokens", [1, 48])
def test_the_integer_kernel_multiplies_by_the_four_bit_weights(tokens):
    torch.manual_seed(0)
    layer = Linear4bit(192, 80, quant_type="nf4", compress_statistics=False).to("cpu")
    inputs = torch.randn(1, tokens, 192)
    with torch.inference_mode():
        expected = inputs @ dequantize_4bit(layer.weight.data, layer.weight.quant_state).T + layer.bias
        assert (IntegerLinear(layer)(inputs) - expected).norm() < 0.01 * expected.norm()


def test_with_the_model_on_disk_a_run_opens_no_connection(tmp_path):
    fetch(NAME)
    script = """
import os, sys
def refuse(event, arguments):
    if event in ("socket.connect", "socket.getaddrinfo", "socket.gethostbyname", "socket.sendto"):
        os.write(2, f"{event} {arguments}".encode())
        os._exit(99)
sys.addaudithook(refuse)
from lingo_agent.cli import main
sys.exit(main(sys.argv[1:]))
"""
    tracing = dict.fromkeys(["LANGSMITH_TRACING", "LANGCHAIN_TRACING_V2", "LANGCHAIN_TRACING"], "true")
    tracing |= {
        "LANGCHAIN_HANDLER": "langchain",
        "LANGSMITH_API_KEY": "key",
        "LANGSMITH_ENDPOINT": "http://127.0.0.1:9",
    }
    command = ["run", record(tmp_path / "a.wav", 6), "--llm", NAME, "--rounds", "1", "--out", tmp_path / "out"]
    done = subprocess.run([sys.executable, "-c", script, *command], env=os.environ | tracing, capture_output=True)
    assert done.returncode == 0, done.stderr
    assert json.loads((tmp_path / "out/a/report.json").read_text())["summary_by"] == "llm"


@pytest.fixture(scope="module")
def model_file(tmp_path_factory):
    return write_gguf(tmp_path_factory.mktemp("model") / "small.gguf")


def test_a_gguf_file(request):
    pytest.importorskip("llama_cpp", reason="needs the gguf extra")
    tunes_and_summarises(Agent(llm=str(request.getfixturevalue("model_file")), solver="lingo", rounds=2))


@pytest.mark.skipif(not shutil.which("llama-server"), reason="needs llama.cpp's llama-server on the PATH")
def test_a_real_server(model_file):
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    command = ["llama-server", "-m", model_file, "--host", "127.0.0.1", "--port", str(port), "-c", "4096", "-t", "1"]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as server:
        try:
            client = httpx2.Client(transport=httpx2.HTTPTransport(retries=7), trust_env=False)
            while client.get(f"http://127.0.0.1:{port}/health").status_code != 200:
                time.sleep(0.2)
            agent = Agent(llm="small", llm_url=f"http://127.0.0.1:{port}/v1", solver="lingo", rounds=2)
            tunes_and_summarises(agent)
            tunes_and_summarises(agent.using(solver="auto", rounds=1))
        finally:
            server.kill()
