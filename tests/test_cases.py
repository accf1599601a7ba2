"""Runs the models under cases/, which state what they expect in comments.

// expect: Pop.V = [1, 2]    the next line printed: a variable, or else exact text
// tolerance: 1e-3           relative, and absolute below 1; by default 1e-5
// options: -D N=3           added to the command line
... // error: word, other    an error on this line has each of these words
... // warning: word        likewise
"""

import re
import shlex

import numpy as np
import pytest

from harness import CUDA, TESTS, needs_avx2, parse_values

CASES = TESTS / "cases"


def cases(*folders):
    paths = [path for folder in folders for path in sorted((CASES / folder).glob("*.gdl"))]
    return pytest.mark.parametrize("case", paths, ids=lambda path: path.stem)


value_cases = cases("core", "language", "modelling", "reductions", "regressions")


def directives(case, name):
    return re.findall(rf"// {name}: (.*)", case.read_text())


def options_of(case):
    return shlex.split(" ".join(directives(case, "options")))


def check_line(line, expectation, tolerance):
    variable = re.fullmatch(r"(\w+\.[\w.]+ = )(.*)", expectation)
    if not variable:
        assert line == expectation
        return
    assert line.startswith(variable[1])
    got = np.array(parse_values(line.removeprefix(variable[1])), dtype=object)
    wanted = np.array(parse_values(variable[2]), dtype=object)
    assert got.shape == wanted.shape, line
    if tolerance > 0:
        assert list(got.flat) == pytest.approx(list(wanted.flat), tolerance, tolerance, True), line
    else:
        assert got.tolist() == wanted.tolist(), line


def check_output(case, stdout):
    lines, expectations = stdout.splitlines(), directives(case, "expect")
    assert len(lines) == len(expectations), stdout
    tolerance = float(next(iter(directives(case, "tolerance")), 1e-5))
    for line, expectation in zip(lines, expectations, strict=True):
        check_line(line, expectation, tolerance)


def check_values(gennc, case, *options, ranks=None):
    command = ("run", case, "--quiet", *options_of(case), *options)
    stdout = gennc(*command, cwd=case.parent, ranks=ranks).stdout
    assert stdout
    check_output(case, stdout)
    return stdout


def check_messages(case, stderr, severity):
    """They are reported on the marked lines, and on no others. Returns how many lines there are."""
    reported = {}
    for line, message in re.findall(rf"{re.escape(case.name)}:(\d+):\d+: {severity}: (.*)", stderr):
        reported[int(line)] = reported.get(int(line), "") + message
    marked = {
        number: line.split(f"// {severity}: ")[1].split(", ")
        for number, line in enumerate(case.read_text().splitlines(), 1)
        if f"// {severity}: " in line
    }
    assert reported.keys() == marked.keys(), stderr
    for number, words in marked.items():
        assert all(word in reported[number] for word in words), stderr
    return len(marked)


def check_errors(case, stderr):
    assert check_messages(case, stderr, "error")


@value_cases
def test_values_with_any_number_of_threads(gennc, case):
    assert len({check_values(gennc, case, "--threads", n) for n in (1, 2, 3)}) == 1


@value_cases
@needs_avx2
@pytest.mark.repeat
def test_values_with_avx2(gennc, case):
    check_values(gennc, case, "--arch", "x86-64-v3", "--threads", 2)


@cases("language")
@pytest.mark.repeat
def test_values_without_lanes(gennc, case):
    check_values(gennc, case, "--strategy", "lanes=one")


@value_cases
@pytest.mark.cuda
def test_values_on_cuda(gennc, case):
    check_values(gennc, case, *CUDA)


@cases("errors", "regressions/errors")
@pytest.mark.quick
def test_errors(gennc, case):
    result = gennc("check", case, status=1)
    assert result.stdout == ""
    check_errors(case, result.stderr)


@cases("warnings")
@pytest.mark.quick
def test_warnings(gennc, case):
    stderr = gennc("check", case).stderr
    assert bool(check_messages(case, stderr, "warning")) == bool(stderr)


@cases("faults", "regressions/faults")
def test_faults_stop_the_run(gennc, backend, case):
    for threads in [()] if backend else [("--threads", 1), ("--threads", 3)]:
        result = gennc("run", case, "--quiet", *backend, *threads, status=1)
        check_errors(case, result.stderr)
        check_output(case, result.stdout)
