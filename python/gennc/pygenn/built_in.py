"""The built-in models, read from the GDL library that the compiler holds too."""

import re
import sys
from collections.abc import Callable, Iterator
from functools import cache
from pathlib import Path
from types import ModuleType

from .diagnostics import UsageError
from .enums import Access, CustomUpdateVarAccess, VarAccess, VarAccessMode
from .snippets import MEMBER_KEYWORDS, TOKEN, Kind, Member, Number, Snippet

_FOLDER = Path(__file__).with_name("library")
_DECLARATOR = re.compile(r"(?P<type>[\w ]+ )?(?P<name>\w+)(?: ?: ?(?P<mode>\w+))?(?: ?=.*)?")


def _split(text: str, ends: str) -> Iterator[str]:
    """The pieces that end, outside all brackets, in one of `ends`. A brace stays in its piece."""
    start = depth = 0
    for token in TOKEN.finditer(text):
        depth += (token[0] in ("(", "[", "{")) - (token[0] in (")", "]", "}"))
        if depth == 0 and token[0] in tuple(ends):
            yield text[start : token.end() if token[0] == "}" else token.start()].strip()
            start = token.end()


def access_type(kind: Kind, keyword: str) -> type[Access] | None:
    """The enumeration that holds the modes of such a member."""
    if keyword.endswith("var"):
        return CustomUpdateVarAccess if kind is Kind.CUSTOM_UPDATE else VarAccess
    return VarAccessMode if keyword.endswith("ref") and keyword != "array_ref" else None


def _members(kind: Kind, keyword: str, declarators: str) -> Iterator[Member]:
    modes, type_name = access_type(kind, keyword), ""
    for declarator in _split(declarators + ",", ","):
        found = _DECLARATOR.fullmatch(" ".join(declarator.split()))
        assert found, declarator
        type_name = (found["type"] or type_name).strip()
        access = modes[found["mode"] or "READ_WRITE"] if modes else None
        yield Member(keyword, found["name"], type_name, access)


def _kernel_size(lengths: str) -> Callable[[dict[str, Number]], list[int]]:
    """Each length of a built-in's kernel is one of its parameters."""
    return lambda params: [int(params[name]) for name in re.findall(r"\w+", lengths)]


def _definition(text: str) -> Snippet:
    head, _, body = text.partition("{")
    keyword, name = head.split()
    kind = Kind(keyword)
    members: list[Member] = []
    code: dict[str, str] = {}
    for item in _split(body.removesuffix("}"), ";}"):
        word, rest = re.split(r"\W", item, maxsplit=1)
        if word in MEMBER_KEYWORDS:
            members += _members(kind, word, rest)
        else:
            contents = rest.strip()[1:].removesuffix("}")
            code[word] = f"{code.get(word, '')}\n{contents}".strip()
    return Snippet(
        kind,
        name,
        tuple(members),
        code,
        auto_refractory=code.get("auto_refractory") == "true",
        kernel_size=_kernel_size(code["kernel_size"]) if "kernel_size" in code else None,
    )


@cache
def library(kind: Kind) -> dict[str, Snippet]:
    text = "".join(path.read_text(encoding="utf-8") for path in sorted(_FOLDER.glob("*.gdl")))
    definitions = _split(re.sub("//.*", "", text), "}")
    snippets = [_definition(each) for each in definitions if each.startswith(kind.value)]
    if kind is Kind.TOEPLITZ:  # PyGeNN's placeholder, which GDL has no use for
        snippets.append(Snippet(kind, "Uninitialised", (), {}))
    return {snippet.name: snippet for snippet in snippets}


def find(kind: Kind, snippet: Snippet | str) -> Snippet:
    """The snippet that the program gave, or the built-in one that it named."""
    if isinstance(snippet, str):
        if snippet not in library(kind):
            known = ", ".join(library(kind)) or "none"
            raise UsageError(f"there is no built-in {kind} `{snippet}`; there are: {known}")
        return library(kind)[snippet]
    if not isinstance(snippet, Snippet) or snippet.kind is not kind:
        raise UsageError(f"a {kind} is needed here, not {snippet}")
    return snippet


class Catalogue(ModuleType):
    """A module, such as `neuron_models`, with a function for each built-in model of one kind."""

    def __init__(self, name: str, kind: Kind) -> None:
        super().__init__(f"{__package__}.{name}")
        self._kind = kind
        sys.modules[self.__name__] = self

    def __getattr__(self, name: str) -> Callable[[], Snippet]:
        if name not in library(self._kind):
            raise AttributeError(f"there is no built-in {self._kind} `{name}`")
        return lambda: library(self._kind)[name]

    def __dir__(self) -> list[str]:
        return list(library(self._kind))
