"""Compares diagnostics, explanations and emitted sources with the files under golden/."""

import pytest

from harness import TESTS

pytestmark = pytest.mark.quick

GOLDEN = TESTS / "golden"


def models(folder):
    paths = sorted((GOLDEN / folder).glob("*.gdl"))
    return pytest.mark.parametrize("model", paths, ids=lambda path: path.stem)


@pytest.fixture
def compare(pytestconfig):
    def with_file(text, path):
        if pytestconfig.getoption("update_golden"):
            path.parent.mkdir(exist_ok=True)
            path.write_text(text)
        assert text == path.read_text(), f"{path} differs; if it should, run `make update-golden`"

    return with_file


@models("diagnostics")
def test_diagnostics(gennc, compare, model):
    result = gennc("check", model.name, status=1, cwd=model.parent)
    compare(result.stderr, model.with_suffix(".txt"))


@models("emitted")
@pytest.mark.parametrize(("target", "suffix"), [("c", "c"), ("cuda", "cu")])
def test_emitted(gennc, compare, model, target, suffix):
    expected = model.with_suffix("")
    explanation = gennc("explain", model.name, "--backend", target, cwd=model.parent).stdout
    compare(explanation, expected / f"explain-{target}.txt")

    gennc(model.name, "-o", gennc.folder, "--backend", target, cwd=model.parent)
    names = [f"model-src/step.{suffix}", f"model-src/init.{suffix}"]
    if target == "c":
        names += [f"model-src/{name}.c" for name in ("model", "calls", "host")]
        names += [f"{model.stem}.h", f"{model.stem}.json"]
    for path in (gennc.folder / name for name in names):
        compare(path.read_text(), expected / path.name)
