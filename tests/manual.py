"""The fenced blocks of the README and the manual. README.md in this folder lists their marks."""

import math
import re
import shlex
from dataclasses import dataclass

from harness import ROOT

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
# A block, and the plain one straight after it that shows its output.
FENCES = re.compile(r"^```([^\n]*)\n(.*?)^```\n(?:\n```\n(.*?)^```\n)?", re.MULTILINE | re.DOTALL)
NUMBER = re.compile(r"(?<![\w.])(-?\d+\.?\d*(?:e[-+]?\d+)?)")


@dataclass
class Block:
    place: str
    language: str
    marks: dict
    text: str
    output: str | None


def blocks_of(page):
    markdown = page.read_text()
    for found in FENCES.finditer(markdown):
        language, *marks = shlex.split(found[1]) or [""]
        line = markdown.count("\n", 0, found.start()) + 1
        marks = dict(mark.partition("=")[::2] for mark in marks)
        yield Block(f"{page.name}:{line}", language, marks, found[2], found[3])


def commands_of(transcript):
    """Each command of a console block, with what it prints."""
    parts = re.split(r"^\$ ((?:.*\\\n)*.*)\n", transcript, flags=re.MULTILINE)
    return list(zip(parts[1::2], parts[2::2], strict=True))


def shows(shown, printed, varies=False):
    """Whether the text is the same, but for the rounding of another processor.

    If the output `varies`, any number may stand for another, and one thread for two threads.
    """
    ours, theirs = (NUMBER.split(text) for text in (shown, printed))
    if varies:
        return [words_of(part) for part in ours[::2]] == [words_of(part) for part in theirs[::2]]
    pairs = zip(map(float, ours[1::2]), map(float, theirs[1::2]), strict=False)
    return ours[::2] == theirs[::2] and all(math.isclose(*pair, rel_tol=1e-5) for pair in pairs)


def words_of(text):
    return text.replace("threads", "thread").split()
