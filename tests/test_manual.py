"""Every example in the README and the manual, done as a reader would do it."""

import os
import re
import sys

import pytest

from harness import ROOT
from manual import PAGES, blocks_of, commands_of, shows

MARKS = {"file", "from", "skip", "varies"}
RUNNABLE = {"gdl", "python", "sh", "console"}
BLOCKS = {page.name: list(blocks_of(page)) for page in PAGES}


def is_whole_model(block):
    return block.language == "gdl" and not block.marks


def is_part_of_a_session(block):
    return block.language != "text" and "skip" not in block.marks and not is_whole_model(block)


MODELS = [block for blocks in BLOCKS.values() for block in blocks if is_whole_model(block)]
SESSIONS = [page for page, blocks in BLOCKS.items() if any(map(is_part_of_a_session, blocks))]


@pytest.mark.quick
@pytest.mark.parametrize("page", BLOCKS)
def test_each_block_is_run_or_says_why_not(page):
    for index, block in enumerate(BLOCKS[page]):
        advice = f"{block.place}: tests/README.md says how to mark this block"
        assert block.marks.keys() <= MARKS, advice
        assert block.marks.get("skip") != "", advice
        assert block.language in {*RUNNABLE, "text"} or block.marks, advice
        if name := block.marks.get("file"):
            use = "make" if name == "Makefile" else name
            later = [b for b in BLOCKS[page][index + 1 :] if is_part_of_a_session(b)]
            assert any(use in b.text for b in later), f"{block.place}: no example uses {name}"


@pytest.mark.parametrize("block", MODELS, ids=lambda block: block.place)
def test_model(gennc, block):
    assert gennc("check", gennc.write("model.gdl", block.text)).stderr == ""
    if re.search(r"^run\b", block.text, re.MULTILINE):
        printed = gennc.run(block.text).stdout
        assert printed == block.output or block.output is None


class Reader:
    """Has gennc, its Python package and the folder `models` at hand."""

    def __init__(self, workspace):
        self.workspace = workspace
        (workspace.folder / "models").symlink_to(ROOT / "models")
        self.path = os.pathsep.join([str(workspace.program.parent), os.environ["PATH"]])

    def types(self, command, status=0):
        pythons = 'python() { "$PYTHON" "$@"; }; python3() { python "$@"; }'
        script = f"{pythons}\nexec 2>&1\n{command}"
        env = {"PATH": self.path, "PYTHON": sys.executable}
        return self.workspace.execute("bash", "-ec", script, status=status, env=env).stdout

    def follows(self, block):
        if "file" in block.marks:
            self.workspace.write(block.marks["file"], block.text)
        elif "from" in block.marks:
            self.finds(block, self.workspace.folder / block.marks["from"])
        elif block.language == "console":
            for command, shown in commands_of(block.text):
                self.sees(block, shown, self.types(command, status=int("error: " in shown)))
        elif block.language == "python":
            self.workspace.write("example.py", block.text)
            self.sees(block, block.output, self.types("python example.py"))
        else:
            self.sees(block, block.output, self.types(block.text))

    def finds(self, block, path):
        whole = " ".join(path.read_text().split())
        for line in block.text.splitlines():
            # A declaration stands for the function's definition.
            words = " ".join(line.removesuffix(";").split())
            assert words in whole, f"{block.place}: {path.name} does not have `{line}`"

    def sees(self, block, shown, printed):
        assert shown is None or shows(shown, printed, "varies" in block.marks), (
            f"{block.place} shows\n{shown}but the example prints\n{printed}"
        )


@pytest.mark.repeat
@pytest.mark.parametrize("page", SESSIONS)
def test_session(gennc, build_tree, preloaded, page):
    if preloaded or not (build_tree / "site-packages").exists():
        pytest.skip("the manual is for a build with the Python package and without sanitizers")
    reader = Reader(gennc)
    for block in filter(is_part_of_a_session, BLOCKS[page]):
        reader.follows(block)


def test_a_wrong_figure_or_word_is_noticed():
    assert shows("V = -61.637722\n", "V = -61.637725\n")
    assert not shows("V = -61.6\n", "V = -61.7\n")
    assert not shows("V = 1\n", "V = 1 2\n")
    assert shows("2 threads, 0.1 s\n", "1 thread, 12.5 s\n", varies=True)
    assert not shows("2 threads\n", "2 cores\n", varies=True)
