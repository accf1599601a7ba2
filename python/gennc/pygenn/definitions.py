"""The `create_*` functions, with which a program defines its own models."""
# ruff: noqa: A002 - `vars` is one of PyGeNN's keyword arguments

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

from .built_in import access_type
from .diagnostics import Origin, UsageError
from .snippets import TOKEN, Kind, Member, Snippet
from .types import element_type_name, type_name

Members = Sequence[Any] | None
Code = str | None
Function = Callable[..., Any] | None


def _member(kind: Kind, keyword: str, entry: str | Sequence[Any]) -> Member:
    fields: list[Any] = [entry] if isinstance(entry, str) else list(entry)
    name, *rest = fields
    if not re.fullmatch(r"[A-Za-z_]\w*", name, re.ASCII):
        raise UsageError(f"{name!r} cannot name a member: it is not an identifier")
    match keyword, rest:
        case "param", [] | [_]:
            return Member(keyword, name, type_name(rest[0] if rest else "scalar"))
        case "derived", [func, *written] if len(written) < 2:
            return Member(keyword, name, type_name(written[0] if written else "scalar"), func=func)
        case "input", [written, value]:
            return Member(keyword, name, type_name(written), value=value)
        case "array" | "array_ref", [written]:
            return Member(keyword, name, element_type_name(written))
        case _, [written, *given] if (modes := access_type(kind, keyword)) and len(given) < 2:
            access = given[0] if given else modes.READ_WRITE
            if not isinstance(access, modes):
                raise UsageError(f"`{name}` needs a {modes.__name__} as its mode, not {access}")
            return Member(keyword, name, type_name(written), access)
    raise UsageError(f"{entry!r} has the wrong number of entries")


def _strays(block: str, code: str) -> Iterator[str]:
    """Whatever would carry a code string beyond its place in the GDL."""
    depth = 0
    for token in TOKEN.findall(code):
        depth += (token == "{") - (token == "}")
        if depth < 0:
            yield "a `}` that closes nothing"
        if token.startswith("/*") and not token[2:].endswith("*/"):
            yield "a comment that never ends"
        if block.endswith("condition") and token in (";", "{"):
            yield f"a `{token}`, but must be one expression"
    if depth > 0:
        yield "a `{` that is never closed"


def code_argument(block: str) -> str:
    """PyGeNN's name for the argument that holds a block's code."""
    return "var_init_code" if block == "init" else f"{block}_code"


def _tidy(origin: Origin, block: str, code: str) -> str:
    code = re.sub(r"\r\n?", "\n", code)
    if block.endswith("condition"):
        code = code.rstrip().removesuffix(";")
    if stray := next(_strays(block, code), None):
        raise UsageError(f"{origin}: `{code_argument(block)}` of {origin.what} has {stray}")
    return code


def _define(
    kind: Kind, name: str, members: Mapping[str, Members], code: Mapping[str, Code]
) -> Snippet:
    origin = Origin.of_caller(f"the {kind} `{name}`")
    declared = [
        _member(kind, keyword, entry)
        for keyword, entries in members.items()
        for entry in entries or ()
    ]
    blocks = {block: _tidy(origin, block, text) for block, text in code.items() if text}
    blocks = {
        block: text
        for block, text in blocks.items()
        if any(token[:2] not in ("//", "/*") for token in TOKEN.findall(text))
    }
    return Snippet(kind, name, tuple(declared), blocks, origin)


def _constants(params: Members, derived: Members, arrays: Members) -> dict[str, Members]:
    return {"param": params, "derived": derived, "array": arrays}


def create_neuron_model(
    class_name: str,
    params: Members = None,
    param_names: Members = None,
    vars: Members = None,
    var_name_types: Members = None,
    derived_params: Members = None,
    sim_code: Code = None,
    threshold_condition_code: Code = None,
    reset_code: Code = None,
    extra_global_params: Members = None,
    additional_input_vars: Members = None,
    auto_refractory_required: bool = False,
) -> Snippet:
    members = _constants(param_names or params, derived_params, extra_global_params)
    members |= {"var": var_name_types or vars, "input": additional_input_vars}
    code = {"sim": sim_code, "threshold_condition": threshold_condition_code}
    if threshold_condition_code:  # GDL refuses a reset that can never run
        code["reset"] = reset_code
    snippet = _define(Kind.NEURON, class_name, members, code)
    return replace(snippet, auto_refractory=auto_refractory_required)


def create_postsynaptic_model(
    class_name: str,
    params: Members = None,
    param_names: Members = None,
    vars: Members = None,
    var_name_types: Members = None,
    neuron_var_refs: Members = None,
    derived_params: Members = None,
    sim_code: Code = None,
    decay_code: Code = None,
    apply_input_code: Code = None,
    extra_global_params: Members = None,
) -> Snippet:
    if decay_code is not None or apply_input_code is not None:
        raise UsageError(
            "PyGeNN 5 has no `decay_code` or `apply_input_code`; "
            "write both in `sim_code`, which calls injectCurrent(x)"
        )
    members = _constants(param_names or params, derived_params, extra_global_params)
    members |= {"var": var_name_types or vars, "ref": neuron_var_refs}
    return _define(Kind.POSTSYNAPTIC, class_name, members, {"sim": sim_code})


def create_weight_update_model(
    class_name: str,
    params: Members = None,
    param_names: Members = None,
    vars: Members = None,
    var_name_types: Members = None,
    pre_vars: Members = None,
    pre_var_name_types: Members = None,
    post_vars: Members = None,
    post_var_name_types: Members = None,
    pre_neuron_var_refs: Members = None,
    post_neuron_var_refs: Members = None,
    psm_var_refs: Members = None,
    derived_params: Members = None,
    sim_code: Code = None,
    pre_spike_syn_code: Code = None,
    event_code: Code = None,
    pre_event_syn_code: Code = None,
    post_event_syn_code: Code = None,
    learn_post_code: Code = None,
    post_spike_syn_code: Code = None,
    synapse_dynamics_code: Code = None,
    event_threshold_condition_code: Code = None,
    pre_event_threshold_condition_code: Code = None,
    post_event_threshold_condition_code: Code = None,
    pre_spike_code: Code = None,
    post_spike_code: Code = None,
    pre_dynamics_code: Code = None,
    post_dynamics_code: Code = None,
    extra_global_params: Members = None,
) -> Snippet:
    members = _constants(param_names or params, derived_params, extra_global_params)
    members |= {
        "var": var_name_types or vars,
        "pre_var": pre_var_name_types or pre_vars,
        "post_var": post_var_name_types or post_vars,
        "pre_ref": pre_neuron_var_refs,
        "post_ref": post_neuron_var_refs,
        "psm_ref": psm_var_refs,
    }
    pre_event_condition = event_threshold_condition_code or pre_event_threshold_condition_code
    code = {
        "synapse_dynamics": synapse_dynamics_code,
        "pre_event_syn": event_code or pre_event_syn_code,
        "pre_spike_syn": sim_code or pre_spike_syn_code,
        "post_event_syn": post_event_syn_code,
        "post_spike_syn": learn_post_code or post_spike_syn_code,
        "pre_dynamics": pre_dynamics_code,
        "post_dynamics": post_dynamics_code,
        "pre_event_threshold_condition": pre_event_condition,
        "post_event_threshold_condition": post_event_threshold_condition_code,
        "pre_spike": pre_spike_code,
        "post_spike": post_spike_code,
    }
    return _define(Kind.WEIGHT_UPDATE, class_name, members, code)


def create_current_source_model(
    class_name: str,
    params: Members = None,
    param_names: Members = None,
    vars: Members = None,
    var_name_types: Members = None,
    neuron_var_refs: Members = None,
    derived_params: Members = None,
    injection_code: Code = None,
    extra_global_params: Members = None,
) -> Snippet:
    members = _constants(param_names or params, derived_params, extra_global_params)
    members |= {"var": var_name_types or vars, "ref": neuron_var_refs}
    return _define(Kind.CURRENT_SOURCE, class_name, members, {"injection": injection_code})


def create_custom_update_model(
    class_name: str,
    params: Members = None,
    param_names: Members = None,
    vars: Members = None,
    var_name_types: Members = None,
    derived_params: Members = None,
    var_refs: Members = None,
    update_code: Code = None,
    extra_global_params: Members = None,
    extra_global_param_refs: Members = None,
) -> Snippet:
    members = _constants(param_names or params, derived_params, extra_global_params)
    members |= {"var": var_name_types or vars, "ref": var_refs}
    members |= {"array_ref": extra_global_param_refs}
    return _define(Kind.CUSTOM_UPDATE, class_name, members, {"update": update_code})


def create_custom_connectivity_update_model(
    class_name: str,
    params: Members = None,
    vars: Members = None,
    pre_vars: Members = None,
    post_vars: Members = None,
    derived_params: Members = None,
    var_refs: Members = None,
    pre_var_refs: Members = None,
    post_var_refs: Members = None,
    row_update_code: Code = None,
    host_update_code: Code = None,
    extra_global_params: Members = None,
    extra_global_param_refs: Members = None,
) -> Snippet:
    members = _constants(params, derived_params, extra_global_params)
    members |= {"var": vars, "pre_var": pre_vars, "post_var": post_vars}
    members |= {"ref": var_refs, "pre_ref": pre_var_refs, "post_ref": post_var_refs}
    members |= {"array_ref": extra_global_param_refs}
    code = {"host_update": host_update_code, "row_update": row_update_code}
    return _define(Kind.CONNECTIVITY_UPDATE, class_name, members, code)


def create_var_init_snippet(
    class_name: str,
    params: Members = None,
    param_names: Members = None,
    derived_params: Members = None,
    var_init_code: Code = None,
    extra_global_params: Members = None,
) -> Snippet:
    members = _constants(param_names or params, derived_params, extra_global_params)
    return _define(Kind.VAR_INIT, class_name, members, {"init": var_init_code})


def create_sparse_connect_init_snippet(
    class_name: str,
    params: Members = None,
    param_names: Members = None,
    derived_params: Members = None,
    row_build_code: Code = None,
    col_build_code: Code = None,
    calc_max_row_len_func: Function = None,
    calc_max_col_len_func: Function = None,
    calc_kernel_size_func: Function = None,
    extra_global_params: Members = None,
) -> Snippet:
    """gennc measures the columns that it has built, so it has no use for their bound."""
    members = _constants(param_names or params, derived_params, extra_global_params)
    code = {"row_build": row_build_code, "col_build": col_build_code}
    snippet = _define(Kind.SPARSE, class_name, members, code)
    return replace(snippet, max_row_length=calc_max_row_len_func, kernel_size=calc_kernel_size_func)


def create_toeplitz_connect_init_snippet(
    class_name: str,
    params: Members = None,
    param_names: Members = None,
    derived_params: Members = None,
    diagonal_build_code: Code = None,
    calc_max_row_len_func: Function = None,
    calc_kernel_size_func: Function = None,
    extra_global_params: Members = None,
) -> Snippet:
    members = _constants(param_names or params, derived_params, extra_global_params)
    code = {"diagonal_build": diagonal_build_code}
    snippet = _define(Kind.TOEPLITZ, class_name, members, code)
    return replace(snippet, max_row_length=calc_max_row_len_func, kernel_size=calc_kernel_size_func)
