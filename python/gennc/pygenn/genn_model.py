"""The names that programs take from `pygenn.genn_model`, those of GeNN 4 among them."""

from .backends import backend_modules
from .bindings import (
    init_postsynaptic,
    init_sparse_connectivity,
    init_toeplitz_connectivity,
    init_var,
    init_weight_update,
)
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
from .genn4 import (
    create_cksf_class,
    create_cmlf_class,
    create_custom_custom_update_class,
    create_dpf_class,
)
from .model import GeNNModel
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

init_connectivity = init_sparse_connectivity

__all__ = [
    "GeNNModel",
    "backend_modules",
    "create_cksf_class",
    "create_cmlf_class",
    "create_current_source_model",
    "create_custom_connectivity_update_model",
    "create_custom_custom_update_class",
    "create_custom_update_model",
    "create_den_delay_var_ref",
    "create_dpf_class",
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
    "init_connectivity",
    "init_postsynaptic",
    "init_sparse_connectivity",
    "init_toeplitz_connectivity",
    "init_var",
    "init_weight_update",
]
