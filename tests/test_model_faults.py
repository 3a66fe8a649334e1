"""Models that are missing or misbehave, played by a scripted server on loopback."""

import json
import socket
import threading
import time
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from lingo_agent import Agent, LingoError, simulate
from lingo_agent.llm import weights

PAIR = simulate(6, channels=2).audio
TARGETS = '{"solver": "lingo", "parameters": {"heart_hz": 60, "lung_hz": 260}}'


@pytest.fixture
def run():
    """Runs the agent against these replies in turn, of which the last repeats. Gives the report and the requests."""
    script, requests = [], []

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            requests.append(json.loads(self.rfile.read(int(self.headers["Content-Length"]))))
            reply = script[min(len(requests), len(script)) - 1]
            if reply == "moved":
                self.send_response(307)
                self.send_header("Location", "/elsewhere")
                self.end_headers()
                return
            time.sleep(0.6 * (reply == "slow"))
            choice = {"index": 0, "message": {"role": "assistant", "content": reply}}
            choice["finish_reason"] = "length" if reply.endswith("...") else "stop"
            with suppress(ConnectionError):
                self.send_response(200)
                self.send_header("Content-Type", "application/json")
                self.end_headers()
                self.wfile.write(json.dumps({"choices": [choice]}).encode())

        def log_message(self, *arguments):
            pass

    def run(*replies, **settings):
        script.extend(replies)
        url = f"http://127.0.0.1:{server.server_port}/v1"
        return Agent(llm="any", llm_url=url, solver="lingo", **settings).run(PAIR, 4000).report, requests

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        yield run
        server.shutdown()


def test_the_papers_sampling_and_loop(run):
    report, requests = run(f"<think>{{hm}}</think>\n{TARGETS}", '{"stop": true}')
    assert [requests[0][key] for key in ("max_tokens", "temperature", "top_p")] == [512, 0.6, 0.9]
    assert [(step.proposed_by, step.parameters["lung_hz"]) for step in report.steps] == [("default", 50), ("llm", 260)]
    assert (report.steps[1].reply, report.stopped) == (TARGETS, "the model chose to stop")
    assert ["stop" in json.dumps(request["response_format"]) for request in requests[:2]] == [False, True]


@pytest.mark.parametrize(
    ("reply", "fault"),
    [
        ("slow", "timed out"),
        ('{"solver": ...', "cut off"),
        ("<think>never done", "not a JSON object"),
        ('{"stop": true}', "names no solver"),
        (TARGETS.replace("260", "99999"), "lung_hz=99999"),
    ],
)
def test_a_failing_model_is_asked_twice_and_the_failure_is_reported(run, reply, fault):
    report, requests = run(reply, llm_timeout_s=0.3)
    assert (len(requests), len(report.steps), report.summary_by) == (4, 1, "plain")
    assert fault in report.notes[0]


def test_a_redirect_is_not_followed(run):
    report, requests = run("moved", rounds=0)
    assert (len(requests), report.summary_by) == (2, "plain")


def test_a_proxy_in_the_environment_gets_no_prompt(run, monkeypatch):
    with socket.socket() as deaf:  # bound but not listening, so a request through it fails at once
        deaf.bind(("127.0.0.1", 0))
        for name in ("http_proxy", "all_proxy", "OPENAI_PROXY"):
            monkeypatch.setenv(name, f"http://127.0.0.1:{deaf.getsockname()[1]}")
        monkeypatch.setenv("no_proxy", "")
        report, _ = run(TARGETS, rounds=1)
    assert report.steps[1].proposed_by == "llm"


def test_a_repeated_proposal_is_not_solved_again(run):
    report, _ = run(TARGETS, rounds=2)
    assert [step.proposed_by for step in report.steps] == ["default", "llm", "search"]
    assert report.steps[1].parameters != report.steps[2].parameters


def test_an_invented_summary_is_neither_shown_nor_stored(run):
    report, _ = run('{"heard": "The 54-year-old patient has pneumonia."}', rounds=0)
    assert report.summary_by == "plain"
    assert "pneumonia" not in report.model_dump_json()


@pytest.mark.parametrize("host", ["models.invalid", "localhost.invalid", "192.0.2.1"])
def test_another_machine_needs_an_opt_in(host):
    with pytest.raises(LingoError, match="allow_remote"):
        Agent(llm="any", llm_url=f"http://{host}/v1")


def test_auto_takes_llama2_only_if_all_of_it_is_on_disk(tmp_path, monkeypatch):
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_CACHE", str(tmp_path))
    repository = tmp_path / "models--meta-llama--Llama-2-7b-chat-hf"
    for name in ("config.json", "tokenizer_config.json", "tokenizer.json", "model.safetensors"):
        assert Agent().model_name == weights.SMALL
        for file in (repository / "refs/main", repository / "snapshots/abc" / name):
            file.parent.mkdir(parents=True, exist_ok=True)
            file.write_text("abc")
    assert Agent().model_name == weights.LLAMA2


def test_a_model_that_cannot_be_had_gets_one_line(tmp_path, monkeypatch):
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_CACHE", str(tmp_path))
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_OFFLINE", True)
    for name, advice in (("llama2", "hf auth login"), ("./no/such/folder", "check the path"), ("a.gguf", "not exist")):
        with pytest.raises(LingoError, match=f"^.*{advice}.*$"):
            Agent(llm=name).load_model()
