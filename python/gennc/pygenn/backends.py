"""PyGeNN's back ends and their preferences, in terms of gennc's."""

import os
import re
from collections.abc import Mapping

from .cuda_backend import DeviceSelect
from .diagnostics import UsageError

GENN_CPU = "single_threaded_cpu"
BACKENDS = {"c": "c", GENN_CPU: "c", "cuda": "cuda"}
DEFAULT_VARIABLE = "GENNC_PYGENN_BACKEND"

_WORD_BREAK = re.compile(r"(?<=[a-z])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z])")
_HINTS = {
    *("optimize_code", "debug_code", "genn_log_level", "code_generator_log_level"),
    *("transpiler_log_level", "runtime_log_level", "show_ptx_info", "generate_line_info"),
    *("enable_nvtx", "block_size_select_method", "manual_block_sizes", "constant_cache_overhead"),
}


def check_backend(name: str) -> str:
    if name not in BACKENDS:
        raise UsageError(f"there is no back end `{name}`; there are: {', '.join(BACKENDS)}")
    return name


# The first is the default. Programs take every entry to be usable, so CUDA is listed on request.
backend_modules = {
    name: BACKENDS[name]
    for name in (check_backend(os.environ.get(DEFAULT_VARIABLE, "c")), "c", GENN_CPU)
}


def check_preferences(given: Mapping[str, object]) -> None:
    """Takes GeNN 4's spellings, such as `generateLineInfo`, too."""
    preferences = {_WORD_BREAK.sub("_", name).lower(): value for name, value in given.items()}
    choices = {"enable_nccl_reductions", "device_select_method", "manual_device_id"}
    for name in preferences:
        if name not in _HINTS | choices:
            raise ValueError(f"`{name}` is not one of PyGeNN's preferences")
    if preferences.get("enable_nccl_reductions"):
        raise UsageError("gennc does not support `enable_nccl_reductions`")
    is_manual = preferences.get("device_select_method") is DeviceSelect.MANUAL
    if is_manual and preferences.get("manual_device_id"):
        raise UsageError("gennc uses the first GPU; choose another with CUDA_VISIBLE_DEVICES")
