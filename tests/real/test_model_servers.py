"""The release binary against llama.cpp and Ollama. The model is tiny: this tests the wire, not the review."""

import json
import os
import re
import subprocess

import pytest
from conftest import HERE, TOOLS, free_port, llama_server, serving

SHORT_REPLIES = ["--max-output-tokens", "96"]


@pytest.mark.parametrize("protocol", [[], ["--config-key", "anthropic"]], ids=["chat", "messages"])
def test_a_cued_model_goes_through_all_four_tools(sterling, code, cued_llama, protocol):
    ran = sterling(code, "--endpoint", cued_llama, "--also", "json=-", *protocol)
    assert re.findall(r"^  (\w+)", ran.stderr, re.MULTILINE) == [
        "list_files",
        "analyze_file",
        "read_file",
        "write_report",
    ]
    assert "window is 4,096 tokens" in ran.stderr
    run = ran.json()["run"]
    assert (run["model"], run["stop"], run["files_read"], run["tokens_estimated"]) == ("smol", "finished", 1, False)
    assert "the model finished" in (code / "QUALITY.md").read_text()


def assert_honest(code):
    page = (code / "QUALITY.md").read_text()
    assert "This review is incomplete" in page
    assert "async-void" in page


def test_a_model_that_never_cooperates_ends_by_itself(sterling, code):
    with llama_server("plain.jinja") as endpoint:
        ran = sterling(code, "--endpoint", endpoint, "--also", "json=-", "--no-guided", *SHORT_REPLIES, exits=4)
    assert ran.json()["run"]["stop"] == "no_progress"
    assert int(re.search(r"turn 1: tokens input (\d+)", ran.stderr)[1]) < 2000
    assert_honest(code)


def test_a_server_that_drops_tools_is_diagnosed_before_any_request(sterling, code):
    with llama_server(None) as endpoint:
        ran = sterling(code, "--endpoint", endpoint, "--no-guided", exits=1)
    assert "cannot call tools" in ran.stderr
    assert "turn 1" not in ran.stderr


def test_local_starts_a_server_and_stops_it(sterling, code, tmp_path):
    model = tmp_path / "only-this-test.gguf"
    model.symlink_to(TOOLS / "smol-q8.gguf")
    ran = sterling(
        *[code, "--local", model, "--context-window", "4096", "--also", "json=-"],
        PATH=f"{TOOLS}/llama/bin:{os.environ['PATH']}",
        LLAMA_ARG_CHAT_TEMPLATE_FILE=str(HERE / "cue.jinja"),
        LLAMA_ARG_TOP_K="1",
    )
    assert ran.json()["run"]["stop"] == "finished"
    assert subprocess.run(["pgrep", "-f", str(model)], check=False).returncode == 1


@pytest.fixture
def ollama():
    address = f"127.0.0.1:{free_port()}"
    env = os.environ | {"HOME": str(TOOLS), "OLLAMA_HOST": address, "OLLAMA_NO_CLOUD": "1"}
    with serving([TOOLS / "ollama/bin/ollama", "serve"], f"http://{address}/api/version", env):
        yield ["--config-key", "ollama", "--endpoint", address]


def assert_a_question_gets_the_forced_shape(sterling, code, recording, *flags):
    (code / "Clock.cs").write_text("class Clock\n{\n    int Took(int most = 512) => Take(512);\n}\n")
    guided = sterling(code, "--record", recording, "--also", "json=-", *flags).json()["run"]["guided"]
    assert guided["answered"] == guided["questions"] > 0
    reply = json.loads(recording.read_text().splitlines()[1])["reply"]
    assert list(json.loads(reply["text"])) == ["reasoning", "answer"]


def test_llama_without_tools_gives_a_guided_review(sterling, code, tmp_path):
    with llama_server(None) as endpoint:
        assert_a_question_gets_the_forced_shape(sterling, code, tmp_path / "run.jsonl", "--endpoint", endpoint)


def test_ollama_gives_a_guided_review(sterling, code, tmp_path, ollama):
    assert_a_question_gets_the_forced_shape(sterling, code, tmp_path / "run.jsonl", "--guided", *ollama)


def test_ollama_ends_honestly(sterling, code, ollama):
    ran = sterling(code, *ollama, "--also", "json=-", "--no-guided", *SHORT_REPLIES, exits=4)
    assert "window is 4,096 tokens" in ran.stderr
    assert ran.json()["run"]["model"] == "smol:latest"
    assert_honest(code)
