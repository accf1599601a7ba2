"""The forms of the compiler's messages, what becomes of warnings, and the drawing of a network."""

import json
import os
import pty
import re
import subprocess

import pytest

from harness import ROOT

pytestmark = pytest.mark.quick

WRONG = "neuron_model M {\n  param scalar tau;\n  sim { /* é */ tau = tua; }\n}\n"
DOUBTFUL = 'const HALF = 1 / 2 * 1.0;\nrun { printf("ran\\n"); }\n'


def on_terminal(gennc, *arguments, **variables):
    ours, theirs = pty.openpty()
    environment = {k: v for k, v in os.environ.items() if k != "NO_COLOR"} | {"TERM": "xterm"}
    command = [gennc.program, *arguments]
    subprocess.run(command, stderr=theirs, env=environment | variables, check=False)
    said = os.read(ours, 1 << 16).decode()
    os.close(ours)
    os.close(theirs)
    return said.replace("\r\n", "\n")


def test_colour_is_for_terminals_that_want_it(gennc):
    model = gennc.write("m.gdl", WRONG)
    plain = gennc("check", model, status=1).stderr
    coloured = on_terminal(gennc, "check", model)
    assert "\033" not in plain
    assert "\033[1;31merror\033[0m" in coloured
    assert re.sub("\033.*?m", "", coloured) == plain
    assert on_terminal(gennc, "check", model, NO_COLOR="") == coloured
    assert on_terminal(gennc, "check", model, NO_COLOR="1") == plain
    assert on_terminal(gennc, "check", model, TERM="dumb") == plain
    assert on_terminal(gennc, "check", model, "--diagnostics=text") == plain
    assert gennc("check", model, "--diagnostics=color", status=1).stderr == coloured


def messages(gennc, *arguments, status=1):
    stderr = gennc("check", "--diagnostics=json", *arguments, status=status).stderr
    return [json.loads(line) for line in stderr.splitlines()]


def test_json_has_each_message_with_its_range(gennc):
    assignment, typo = messages(gennc, gennc.write('a "b".gdl', WRONG).name)
    assert typo == {
        "severity": "error",
        "message": "`tua` is not declared",
        "file": 'a "b".gdl',
        "start": {"line": 3, "column": 23},
        "end": {"line": 3, "column": 26},
        "related": [{"severity": "help", "message": "did you mean `tau`?"}],
    }
    note = next(message for message in assignment["related"] if message["severity"] == "note")
    assert note["start"] == {"line": 2, "column": 16}
    (warning,) = messages(gennc, gennc.write("m.gdl", DOUBTFUL), status=0)
    assert warning["severity"] == "warning"


def test_json_for_a_path_that_is_not_utf8(gennc):
    (error,) = messages(gennc, os.fsdecode(b"caf\xe9\xed\xa0\x80.gdl"))
    assert error["message"].startswith("cannot read caf" + 4 * "\ufffd" + ".gdl")
    assert "file" not in error


def test_warnings_are_shown_hidden_or_fatal(gennc):
    model = gennc.write("m.gdl", DOUBTFUL)
    shown = gennc("run", model, "--quiet")
    assert (shown.stdout, shown.stderr.count("warning: ")) == ("ran\n", 1)
    assert gennc("check", model, "--warnings=hide").stderr == ""
    assert gennc("run", model, "--warnings=error", status=1).stdout == ""
    assert "`show`, `hide` or `error`" in gennc("check", model, "--warnings=no", status=2).stderr


@pytest.mark.parametrize(
    "model",
    sorted([*ROOT.glob("models/*.gdl"), *ROOT.glob("models/eprop/*.gdl")]),
    ids=lambda path: path.stem,
)
def test_examples_draw_no_warning(gennc, model):
    gennc("check", model, "--warnings=error")


def test_drawing_has_every_link(gennc):
    model = gennc.write(
        "m.gdl",
        """
        custom_update_model Copy { ref scalar to, from : READ_ONLY; update { to = from; } }
        population node : 3 of Poisson(rate = 1.0, timeStepToSpike = 0.0);
        population B : 3 of Izhikevich(a = 0.02, b = 0.2, c = -65, d = 8, V = -65, U = -13);
        current_source Drive : DC(amp = 1.0) -> B;
        synapses S : node -> B { weight_update = StaticPulse(g = 1.0); axonal_delay_steps = 2; }
        custom_update U : Copy(to = B.V, from = node.timeStepToSpike) in copy;
        """,
    )
    graph = gennc("explain", "--dot", model).stdout
    assert re.findall(r'"(\w+)" -> "(\w+)"', graph) == [
        ("Drive", "B"),
        ("node", "S"),
        ("S", "B"),
        ("U", "B"),
        ("node", "U"),
    ]
    assert r"S\nStaticPulse, DeltaCurr\ndense: 9\ndelay 2 steps" in graph
    assert "`gennc explain`" in gennc("check", "--dot", model, status=2).stderr
