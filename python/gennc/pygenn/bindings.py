"""The `init_*` functions, which pair a model with values for its members."""
# ruff: noqa: A002 - `vars` is one of PyGeNN's keyword arguments

import operator
from collections.abc import Mapping
from numbers import Real
from typing import Any, NamedTuple

import numpy as np

from .built_in import find
from .diagnostics import Origin, UsageError
from .snippets import Kind, Number, Snippet

Values = Mapping[str, Any] | None

_NOUNS = {
    "param": "parameter",
    "var": "variable",
    "pre_var": "presynaptic variable",
    "post_var": "postsynaptic variable",
    "ref": "variable reference",
    "pre_ref": "presynaptic variable reference",
    "post_ref": "postsynaptic variable reference",
    "psm_ref": "postsynaptic model variable reference",
    "array_ref": "extra global parameter reference",
}


class NumericValue(NamedTuple):
    value: Number


def number(what: str, value: object) -> Number:
    """The Python number in a number of any kind, or in an array of one."""
    if isinstance(value, np.ndarray | np.generic) and value.size == 1:
        value = value.item()
    if not isinstance(value, Real):
        raise UsageError(f"{what} must be a number, not {value!r}")
    return operator.index(value) if isinstance(value, int) else float(value)


class Init:
    """A snippet, and what its members are bound to. Any number of groups can be made from one."""

    def __init__(self, kind: Kind, snippet: Snippet | str, **given: Values) -> None:
        """`given` has the values for each keyword of GDL."""
        self.snippet = find(kind, snippet)
        self.origin = Origin.of_caller(f"the arguments of {self.snippet}")
        self.bound: dict[str, Any] = {}
        for keyword, values in given.items():
            self._bind(keyword, values or {})
        self.numbers = {
            member.name: number(f"`{member.name}` of {self.snippet}", self.bound[member.name])
            for member in self.snippet.having("param")
        }

    def _bind(self, keyword: str, values: Mapping[str, Any]) -> None:
        declared = [member.name for member in self.snippet.having(keyword)]
        for name in values:
            if name not in declared:
                known = ", ".join(declared) or "none"
                raise UsageError(f"{self.snippet} has no {_NOUNS[keyword]} `{name}`, but: {known}")
        for name in declared:
            if name not in values:
                raise UsageError(f"the {_NOUNS[keyword]} `{name}` of {self.snippet} needs a value")
        self.bound |= values

    @property
    def params(self) -> dict[str, NumericValue]:
        return {name: NumericValue(value) for name, value in self.numbers.items()}


def expect(kind: Kind, init: object, maker: str) -> Init:
    if not isinstance(init, Init) or init.snippet.kind is not kind:
        raise UsageError(f"the result of {maker} is needed here")
    return init


def init_var(snippet: Snippet | str, params: Values = None) -> Init:
    return Init(Kind.VAR_INIT, snippet, param=params)


def init_sparse_connectivity(snippet: Snippet | str, params: Values = None) -> Init:
    return Init(Kind.SPARSE, snippet, param=params)


def init_toeplitz_connectivity(
    init_toeplitz_connect_snippet: Snippet | str, params: Values = None
) -> Init:
    return Init(Kind.TOEPLITZ, init_toeplitz_connect_snippet, param=params)


def init_postsynaptic(
    snippet: Snippet | str, params: Values = None, vars: Values = None, var_refs: Values = None
) -> Init:
    return Init(Kind.POSTSYNAPTIC, snippet, param=params, var=vars, ref=var_refs)


def init_weight_update(
    snippet: Snippet | str,
    params: Values = None,
    vars: Values = None,
    pre_vars: Values = None,
    post_vars: Values = None,
    pre_var_refs: Values = None,
    post_var_refs: Values = None,
    psm_var_refs: Values = None,
) -> Init:
    return Init(
        Kind.WEIGHT_UPDATE,
        snippet,
        param=params,
        var=vars,
        pre_var=pre_vars,
        post_var=post_vars,
        pre_ref=pre_var_refs,
        post_ref=post_var_refs,
        psm_ref=psm_var_refs,
    )
