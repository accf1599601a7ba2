"""What GeNN 4 programs call to define a custom update."""

from collections.abc import Callable
from typing import Any, TypeVar

from .definitions import Code, Members, create_custom_update_model
from .enums import CustomUpdateVarAccess, VarAccess
from .snippets import Snippet

F = TypeVar("F")

# GeNN 4 had one set of modes for all variables, and its READ_ONLY had no batch axis.
_IN_AN_UPDATE = {
    VarAccess.READ_WRITE: CustomUpdateVarAccess.READ_WRITE,
    VarAccess.READ_ONLY: CustomUpdateVarAccess.READ_ONLY_SHARED,
    VarAccess.READ_ONLY_DUPLICATE: CustomUpdateVarAccess.READ_ONLY,
    VarAccess.READ_ONLY_SHARED_NEURON: CustomUpdateVarAccess.READ_ONLY_SHARED_NEURON,
}


def create_dpf_class(function: F) -> Callable[[], F]:
    return lambda: function


create_cmlf_class = create_cksf_class = create_dpf_class


def _by_position(function: Callable[..., Any]) -> Callable[..., Any]:
    return lambda params, dt: function(list(params.values()), dt)


def create_custom_custom_update_class(
    class_name: str,
    param_names: Members = None,
    var_name_types: Members = None,
    derived_params: Members = None,
    var_refs: Members = None,
    update_code: Code = None,
    extra_global_params: Members = None,
) -> Snippet:
    return create_custom_update_model(
        class_name,
        params=param_names,
        vars=[[_IN_AN_UPDATE.get(each, each) for each in entry] for entry in var_name_types or ()],
        derived_params=[(name, _by_position(function)) for name, function in derived_params or ()],
        var_refs=var_refs,
        update_code=update_code,
        extra_global_params=extra_global_params,
    )
