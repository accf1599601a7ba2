"""The `create_*_ref` functions."""

from collections.abc import Mapping

from .arrays import Array, Reference
from .diagnostics import UsageError
from .genn_groups import CustomConnectivityUpdate, Group, NeuronGroup, SynapseGroup


def _find(group: Group, arrays: Mapping[str, Array], name: str) -> Array:
    if name not in arrays:
        known = ", ".join(arrays) or "none"
        raise UsageError(f"{group} has no `{name}` that such a reference can name, but: {known}")
    return arrays[name]


def create_var_ref(group: Group, var_name: str) -> Reference:
    per_neuron = {name: each for name, each in group.vars.items() if not each.synapses}
    return Reference(_find(group, per_neuron, var_name))


def create_wu_var_ref(
    sg: Group,
    var_name: str,
    transpose_sg: SynapseGroup | None = None,
    transpose_var_name: str = "",
) -> Reference:
    per_synapse = {name: each for name, each in sg.vars.items() if each.synapses}
    transpose = _find(transpose_sg, transpose_sg.vars, transpose_var_name) if transpose_sg else None
    return Reference(_find(sg, per_synapse, var_name), transpose)


def create_psm_var_ref(group: SynapseGroup, var_name: str) -> Reference:
    return Reference(_find(group, group.psm_vars, var_name))


def create_pre_var_ref(group: SynapseGroup | CustomConnectivityUpdate, var_name: str) -> Reference:
    return Reference(_find(group, group.pre_vars, var_name))


def create_post_var_ref(group: SynapseGroup | CustomConnectivityUpdate, var_name: str) -> Reference:
    return Reference(_find(group, group.post_vars, var_name))


def create_out_post_var_ref(group: SynapseGroup) -> Reference:
    return Reference(group.built_in["out_post"])


def create_den_delay_var_ref(group: SynapseGroup) -> Reference:
    return Reference(group.built_in["den_delay"])


def create_spike_time_var_ref(group: NeuronGroup) -> Reference:
    return Reference(group.built_in["spike_time"])


def create_prev_spike_time_var_ref(group: NeuronGroup) -> Reference:
    return Reference(group.built_in["prev_spike_time"])


def create_egp_ref(group: Group, egp_name: str) -> Reference:
    return Reference(_find(group, group.extra_global_params, egp_name))


def create_psm_egp_ref(group: SynapseGroup, egp_name: str) -> Reference:
    return Reference(_find(group, group.psm_extra_global_params, egp_name))


create_wu_pre_var_ref = create_pre_var_ref
create_wu_post_var_ref = create_post_var_ref
create_wu_egp_ref = create_egp_ref
