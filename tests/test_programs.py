"""Runs the test programs that `make check` builds."""

import re

import pytest

from harness import TESTS

SUITES = re.findall(r"^ +X\((\w+)\)", (TESTS / "unit/suites.h").read_text(), re.MULTILINE)


@pytest.mark.parametrize("suite", SUITES)
@pytest.mark.quick
def test_unit(gennc, build_tree, suite):
    only = {"CK_RUN_SUITE": suite, "CK_TIMEOUT_MULTIPLIER": "10"}
    report = gennc.execute(build_tree / "tests/unit/unit-tests", env=only).stdout
    assert re.search(r"100%: Checks: [1-9]", report)


@pytest.mark.executor
def test_simt_executor(gennc, build_tree):
    gennc.execute(TESTS / "simt/selftest.sh", cwd=build_tree)
