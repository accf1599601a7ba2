"""The API of PyGeNN 5.4, which writes GDL and runs it. docs/pygenn.md is its manual."""

from . import genn_model, genn_wrapper, types
from .bindings import (
    init_postsynaptic,
    init_sparse_connectivity,
    init_toeplitz_connectivity,
    init_var,
    init_weight_update,
)
from .built_in import Catalogue
from .definitions import (
    create_current_source_model,
    create_custom_connectivity_update_model,
    create_custom_update_model,
    create_neuron_model,
    create_postsynaptic_model,
    create_sparse_connect_init_snippet,
    create_toeplitz_connect_init_snippet,
    create_var_init_snippet,
    create_weight_update_model,
)
from .diagnostics import UsageError
from .enums import (
    CustomUpdateVarAccess,
    ParallelismHint,
    PlogSeverity,
    SynapseMatrixConnectivity,
    SynapseMatrixType,
    SynapseMatrixWeight,
    VarAccess,
    VarAccessDim,
    VarAccessMode,
    VarAccessModeAttribute,
    VarLocation,
    VarLocationAttribute,
    get_var_access_dim,
)
from .genn_groups import (
    CurrentSource,
    CustomConnectivityUpdate,
    CustomUpdate,
    CustomUpdateBase,
    CustomUpdateWU,
    NeuronGroup,
    SynapseGroup,
)
from .model import GeNNModel, ModelSpec
from .references import (
    create_den_delay_var_ref,
    create_egp_ref,
    create_out_post_var_ref,
    create_post_var_ref,
    create_pre_var_ref,
    create_prev_spike_time_var_ref,
    create_psm_egp_ref,
    create_psm_var_ref,
    create_spike_time_var_ref,
    create_var_ref,
    create_wu_egp_ref,
    create_wu_post_var_ref,
    create_wu_pre_var_ref,
    create_wu_var_ref,
)
from .snippets import Kind

__version__ = "5.4.0"

neuron_models = Catalogue("neuron_models", Kind.NEURON)
current_source_models = Catalogue("current_source_models", Kind.CURRENT_SOURCE)
postsynaptic_models = Catalogue("postsynaptic_models", Kind.POSTSYNAPTIC)
weight_update_models = Catalogue("weight_update_models", Kind.WEIGHT_UPDATE)
custom_update_models = Catalogue("custom_update_models", Kind.CUSTOM_UPDATE)
custom_connectivity_update_models = Catalogue(
    "custom_connectivity_update_models", Kind.CONNECTIVITY_UPDATE
)
init_var_snippets = Catalogue("init_var_snippets", Kind.VAR_INIT)
init_sparse_connectivity_snippets = Catalogue("init_sparse_connectivity_snippets", Kind.SPARSE)
init_toeplitz_connectivity_snippets = Catalogue(
    "init_toeplitz_connectivity_snippets", Kind.TOEPLITZ
)

__all__ = [
    "CurrentSource",
    "CustomConnectivityUpdate",
    "CustomUpdate",
    "CustomUpdateBase",
    "CustomUpdateVarAccess",
    "CustomUpdateWU",
    "GeNNModel",
    "ModelSpec",
    "NeuronGroup",
    "ParallelismHint",
    "PlogSeverity",
    "SynapseGroup",
    "SynapseMatrixConnectivity",
    "SynapseMatrixType",
    "SynapseMatrixWeight",
    "UsageError",
    "VarAccess",
    "VarAccessDim",
    "VarAccessMode",
    "VarAccessModeAttribute",
    "VarLocation",
    "VarLocationAttribute",
    "create_current_source_model",
    "create_custom_connectivity_update_model",
    "create_custom_update_model",
    "create_den_delay_var_ref",
    "create_egp_ref",
    "create_neuron_model",
    "create_out_post_var_ref",
    "create_post_var_ref",
    "create_postsynaptic_model",
    "create_pre_var_ref",
    "create_prev_spike_time_var_ref",
    "create_psm_egp_ref",
    "create_psm_var_ref",
    "create_sparse_connect_init_snippet",
    "create_spike_time_var_ref",
    "create_toeplitz_connect_init_snippet",
    "create_var_init_snippet",
    "create_var_ref",
    "create_weight_update_model",
    "create_wu_egp_ref",
    "create_wu_post_var_ref",
    "create_wu_pre_var_ref",
    "create_wu_var_ref",
    "genn_model",
    "genn_wrapper",
    "get_var_access_dim",
    "init_postsynaptic",
    "init_sparse_connectivity",
    "init_toeplitz_connectivity",
    "init_var",
    "init_weight_update",
    "types",
]
