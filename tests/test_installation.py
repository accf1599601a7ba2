"""What `make install` gives, and that all the accounts of gennc's options agree."""

import re
import shlex
from pathlib import Path

import pytest

from harness import ROOT

pytestmark = [pytest.mark.quick, pytest.mark.repeat]

EXAMPLE = ROOT / "models/voltage_sum.gdl"


def options_in(text):
    return set(re.findall(r"(?<![\w-])(--[a-z][a-z-]*|-[A-Za-z][A-Z]?)\b", text))


@pytest.fixture
def options(gennc):
    return set(re.findall(r"^  (-\S+)", gennc("--help").stdout, re.MULTILINE))


@pytest.fixture
def prefix(gennc, build_tree):
    folder = gennc.folder / "my prefix"
    make = ("make", "-C", build_tree, f"prefix={folder}")
    gennc.execute(*make, "install")
    gennc.program = folder / "bin/gennc"
    yield folder
    gennc.execute(*make, "uninstall")
    assert [path for path in folder.rglob("*") if path.is_file()] == []


def test_the_help_the_manual_and_the_program_have_the_same_options(gennc, options):
    accepted = re.findall(
        r'{"([a-z-]+)", \w+_argument', (ROOT / "src/driver/options.c").read_text()
    )
    assert {f"--{name}" for name in accepted} == {name for name in options if name[1] == "-"}
    assert options <= options_in((ROOT / "docs/command-line.md").read_text())

    running = re.search(r"^Running:\n(.*?)\n\n", gennc("--help").stdout, re.MULTILINE | re.DOTALL)
    gennc.run(EXAMPLE)
    program = Path(gennc("build", EXAMPLE).stdout.removesuffix("\n")).with_name(EXAMPLE.stem)
    assert options_in(gennc.execute(program, "--help").stdout) == {"--help"} | options_in(
        running[1]
    )


def test_man_page_and_completion(gennc, prefix, options):
    page = (prefix / "share/man/man1/gennc.1").read_text()
    assert options_in(page.replace("\\-", "-")) == options
    zsh = (prefix / "share/zsh/site-functions/_gennc").read_text()
    assert set(re.findall(r"'\*(-[\w-]+)", zsh)) == options
    fish = (prefix / "share/fish/vendor_completions.d/gennc.fish").read_text()
    assert set(re.findall(r"gennc -[los] (\S+)", fish)) == {name.lstrip("-") for name in options}

    def completed(*words):
        script = """. "$0"; COMP_WORDS=("$@") COMP_CWORD=$(($# - 1))
            _gennc gennc "${COMP_WORDS[-1]}" "${COMP_WORDS[-2]}"
            printf '%s\\n' "${COMPREPLY[@]}" """
        completion = prefix / "share/bash-completion/completions/gennc"
        lines = gennc.execute("bash", "-c", script, completion, "gennc", *words).stdout.splitlines()
        return set(filter(None, lines))

    for name in ("rate model.gdl", "readme.txt", "results/a"):
        gennc.write(name, "")
    assert completed("r") == {"run", "rate model.gdl", "results"}
    assert completed("run", "r") == {"rate model.gdl", "results"}
    assert completed("run", "-") == options
    assert completed("run", "--backend", "cu") == completed("--backend", "=", "cu") == {"cuda"}
    assert completed("run", "--results", "r") == completed("-o", "r") == {"results"}
    assert completed("run", "--seed", "") == set()


def test_an_example_builds_against_the_installed_runtime(gennc, prefix):
    gennc(prefix / "share/doc/gennc/models" / EXAMPLE.name, "-o", "out")
    where = {"PKG_CONFIG_PATH": str(prefix / "lib/pkgconfig")}
    flags = shlex.split(
        gennc.execute("pkg-config", "--cflags", "--libs", "gennc", env=where).stdout
    )
    sources = gennc.folder.glob("out/model-src/*.c")
    gennc.execute("cc", "-O2", "-march=native", *sources, *flags, "-o", "program")
    assert gennc.execute("./program").stdout == gennc.run(EXAMPLE).stdout
