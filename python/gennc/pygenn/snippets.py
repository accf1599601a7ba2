"""Models and snippets, whether the program's or the library's, as members and code strings."""

import re
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from enum import Enum
from typing import Any

from .diagnostics import Origin
from .enums import Access

Number = int | float

# What must not be looked into comes first: comments and literals, whether or not they end.
TOKEN = re.compile(
    r"""//[^\n]*|/\*.*?(?:\*/|\Z)|"(?:\\.|[^"\\\n])*"?|'(?:\\.|[^'\\\n])*'?|\w+|\S""", re.DOTALL
)


class Kind(Enum):
    """A kind of definition, by its keyword in GDL."""

    NEURON = "neuron_model"
    CURRENT_SOURCE = "current_source_model"
    POSTSYNAPTIC = "postsynaptic_model"
    WEIGHT_UPDATE = "weight_update_model"
    CUSTOM_UPDATE = "custom_update_model"
    CONNECTIVITY_UPDATE = "custom_connectivity_update_model"
    VAR_INIT = "var_init"
    SPARSE = "sparse_connectivity"
    TOEPLITZ = "toeplitz_connectivity"

    def __str__(self) -> str:
        words = self.value.replace("_", " ")
        return words if words.endswith("model") else f"{words} snippet"


# A member would hide the GDL path of its own name, such as `Pop.spikes`.
_PATHS = {
    Kind.NEURON: {"spikes", "spike_time", "prev_spike_time"},
    Kind.WEIGHT_UPDATE: {
        *("pre", "post", "psm", "connectivity"),
        *("out_post", "den_delay", "pre_events", "post_events"),
    },
}

# The GDL keyword of the members that each of PyGeNN's `get_*` methods lists.
_LISTS = {
    "params": "param",
    "derived_params": "derived",
    "extra_global_params": "array",
    "extra_global_param_refs": "array_ref",
    "additional_input_vars": "input",
    "vars": "var",
    "pre_vars": "pre_var",
    "post_vars": "post_var",
    "var_refs": "ref",
    "neuron_var_refs": "ref",
    "pre_var_refs": "pre_ref",
    "pre_neuron_var_refs": "pre_ref",
    "post_var_refs": "post_ref",
    "post_neuron_var_refs": "post_ref",
    "psm_var_refs": "psm_ref",
}
MEMBER_KEYWORDS = frozenset(_LISTS.values())


@dataclass(frozen=True)
class Member:
    keyword: str  # in GDL
    name: str
    type: str
    access: Access | None = None
    value: Number | None = None  # an input's at the start of a step
    func: Callable[[dict[str, Number], float], Number] | None = None  # a derived parameter's


@dataclass(frozen=True, eq=False)
class Snippet:
    kind: Kind
    name: str
    members: tuple[Member, ...]
    code: Mapping[str, str]  # by the name of the block or setting in GDL
    origin: Origin | None = None  # None in the library
    auto_refractory: bool = False
    max_row_length: Callable[[int, int, dict[str, Number]], int] | None = None
    kernel_size: Callable[[dict[str, Number]], list[int]] | None = None

    def __str__(self) -> str:
        return f"the {self.kind} `{self.name}`"

    def having(self, *keywords: str) -> list[Member]:
        return [member for member in self.members if member.keyword in keywords]

    def tokens(self, *blocks: str) -> Iterator[str]:
        """Those of the given blocks, or of all."""
        for block in blocks or self.code:
            yield from TOKEN.findall(self.code.get(block, ""))

    def mentions(self, *names: str) -> bool:
        return not set(names).isdisjoint(self.tokens())

    def gdl_name(self, word: str) -> str:
        """What GDL calls a member. Any other word is left as it is."""
        if word not in _PATHS.get(self.kind, ()):
            return word
        if all(member.name != word for member in self.members):
            return word
        taken = {*self.tokens(), *(member.name for member in self.members)}
        while word in taken:
            word += "_"
        return word

    def is_auto_refractory_required(self) -> bool:
        return self.auto_refractory

    def __getattr__(self, method: str) -> Callable[[], Any]:
        """PyGeNN's `get_vars`, `get_sim_code` and their kin."""
        subject = method.removeprefix("get_")
        if subject != method and subject in _LISTS:
            return lambda: self.having(_LISTS[subject])
        if subject != method and subject.endswith("code"):
            return lambda: self.code.get(subject.removesuffix("code").rstrip("_") or "init", "")
        raise AttributeError(f"a {type(self).__name__} has no attribute {method!r}")
