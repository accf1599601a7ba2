"""Populations, synapses, current sources and updates."""

import math
import operator
from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping
from functools import reduce
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from .arrays import Array, InputAccumulator, Part, Reference
from .bindings import Init, NumericValue, number
from .diagnostics import Origin, UsageError
from .enums import (
    ParallelismHint,
    SynapseMatrixConnectivity,
    SynapseMatrixType,
    SynapseMatrixWeight,
    VarAccessDim,
    VarLocation,
    get_var_access_dim,
)
from .runtime import Events, Runtime
from .snippets import Number, Snippet
from .types import DTYPES

_SYNAPSE_BLOCKS = [
    "synapse_dynamics",
    "pre_spike_syn",
    "post_spike_syn",
    "pre_event_syn",
    "post_event_syn",
]


def as_type(value: Number, type_name: str) -> Number:
    """The number as C converts it, but with all its digits if the type is real."""
    kind = DTYPES[type_name].kind if type_name in DTYPES else "f"
    if kind in "iu" and not math.isfinite(value):
        raise UsageError(f"{value} is not a value of the type `{type_name}`")
    return float(value) if kind == "f" else bool(value) if kind == "b" else int(value)


class Group(ABC):
    """What all groups have. `identifier` is the name in GDL, where all kinds share a namespace."""

    noun = "group"

    def __init__(self, name: str, identifier: str, init: Init) -> None:
        self.name, self.identifier = name, identifier
        self.origin = Origin.of_caller(str(self))
        self.part = Part(self, init, identifier)
        self.parts = [self.part]
        self.vars = self.part.having("var")
        self.extra_global_params = self.part.arrays
        self.built_in: dict[str, Array] = {}
        self._locations: dict[str, VarLocation] = {}
        self._runtime: Runtime | None = None

    def __str__(self) -> str:
        return f"the {self.noun} `{self.name}`"

    def _refer(self, part: Part, keyword: str, local: Mapping[str, Array] | None = None) -> None:
        """Takes up a part's references, which can give one of `local` by its bare name."""
        for member in part.snippet.having(keyword):
            given = part.init.bound[member.name]
            if isinstance(given, str) and local and given in local:
                given = Reference(local[given])
            if not isinstance(given, Reference):
                raise UsageError(f"`{member.name}` of {self} cannot refer to {given!r}")
            part.references[member.name] = given

    def _add_built_in(self, name: str, type_name: str, kind: type[Array] = Array) -> None:
        self.built_in[name] = kind(self, name, type_name, f"{self.identifier}.{name}")

    def arrays(self) -> Iterator[Array]:
        """Those of its models and of their initialisers."""
        for part in self.parts:
            yield from part.arrays.values()
            for variable in part.variables.values():
                yield variable
                yield from variable.extra_global_params.values()

    def is_delayed(self, array: Array) -> bool:
        """Whether GeNN gives the array an axis of delay slots."""
        return False

    @abstractmethod
    def element_count(self, array: Array) -> int | None:
        """How many neurons or synapses an array belongs to, if that is known before loading."""

    def attach(self, runtime: Runtime | None) -> None:
        self._runtime = runtime

    @property
    def why_not_loaded(self) -> str:
        return "it is not stored" if self._runtime else "the model is not loaded"

    @property
    def runtime(self) -> Runtime:
        if self._runtime is None:
            raise UsageError(f"the model of {self} is not loaded")
        return self._runtime

    @property
    def model(self) -> Snippet:
        return self.part.snippet

    @property
    def params(self) -> dict[str, NumericValue]:
        return self.part.init.params

    def set_param_dynamic(self, param_name: str, dynamic: bool = True) -> None:
        self.part.set_dynamic(param_name, dynamic)

    def set_dynamic_param_value(self, name: str, value: Number) -> None:
        parts = [part for part in self.parts if name in part.dynamic]
        if not parts:
            raise UsageError(f"{self} has no dynamic parameter `{name}`")
        for part in parts:
            member = part.parameter(name)
            self.runtime.write(part.path(member), as_type(number(f"`{name}`", value), member.type))

    def set_var_location(self, name: str, location: VarLocation) -> None:
        """A hint: every variable can be reached from the host."""
        if not any(name in part.variables or name in part.arrays for part in self.parts):
            raise UsageError(f"{self} has no variable `{name}`")
        self._locations[name] = location

    def get_var_location(self, name: str) -> VarLocation:
        return self._locations.get(name, VarLocation.HOST_DEVICE)

    def get_var_values(self, var_name: str) -> NDArray[Any]:
        return self.vars[var_name].values

    def pull_var_from_device(self, var_name: str) -> None:
        self.vars[var_name].pull_from_device()

    def push_var_to_device(self, var_name: str) -> None:
        self.vars[var_name].push_to_device()

    def pull_extra_global_param_from_device(self, egp_name: str) -> None:
        self.extra_global_params[egp_name].pull_from_device()

    def push_extra_global_param_to_device(self, egp_name: str) -> None:
        self.extra_global_params[egp_name].push_to_device()


class NeuronGroup(Group):
    noun = "neuron population"
    spike_recording_enabled = spike_event_recording_enabled = False
    recording_zero_copy_enabled = False
    spike_time_location = prev_spike_time_location = VarLocation.HOST_DEVICE

    def __init__(self, name: str, identifier: str, init: Init, num_neurons: int) -> None:
        super().__init__(name, identifier, init)
        self.num_neurons = num_neurons
        self.outgoing: list[SynapseGroup] = []
        self.incoming: list[SynapseGroup] = []
        self._add_built_in("spike_time", "timepoint")
        self._add_built_in("prev_spike_time", "timepoint")

    def element_count(self, array: Array) -> int:
        return self.num_neurons

    def uses_time(self, *spellings: str) -> bool:
        """Whether any code reads this population's `st`, or its `prev_st`."""
        readers = [(self.model, "")]
        readers += [(group.model, "_pre") for group in self.outgoing]
        readers += [(group.model, "_post") for group in self.incoming]
        return any(model.mentions(word + side) for model, side in readers for word in spellings)

    def is_delayed(self, array: Array) -> bool:
        has_slots = any(group.axonal_delay_steps for group in self.outgoing) or any(
            group.delays_target for group in self.incoming
        )
        readers = self.outgoing + self.incoming
        return has_slots and (
            array in self.built_in.values() or any(group.reads(array) for group in readers)
        )

    @property
    def spike_times(self) -> Array | None:
        return self.built_in["spike_time"].if_loaded()

    @property
    def prev_spike_times(self) -> Array | None:
        return self.built_in["prev_spike_time"].if_loaded()

    @property
    def spike_recording_data(self) -> Events:
        if not self.spike_recording_enabled:
            raise UsageError(f"{self} does not have `spike_recording_enabled`")
        return self.runtime.events(self.identifier)


class CurrentSource(Group):
    noun = "current source"
    target_var = "Isyn"

    def __init__(self, name: str, identifier: str, init: Init, target: NeuronGroup) -> None:
        super().__init__(name, identifier, init)
        self.target_pop = target
        self._refer(self.part, "ref", target.vars)

    def element_count(self, array: Array) -> int:
        return self.target_pop.num_neurons


class _SidedGroup(Group):
    """A group with variables for synapses, for their sources and for their targets."""

    synapse_group: "SynapseGroup"

    def _spread_over(self, synapses: "SynapseGroup") -> None:
        self.synapse_group = synapses
        self.pre_vars, self.post_vars = self.part.having("pre_var"), self.part.having("post_var")
        for variable in self.vars.values():
            variable.synapses = synapses

    def element_count(self, array: Array) -> int | None:
        synapses = self.synapse_group
        if array.synapses:
            return synapses.stored_count
        return (synapses.src if array in self.pre_vars.values() else synapses.trg).num_neurons


class SynapseGroup(_SidedGroup):
    noun = "synapse population"
    axonal_delay_steps = back_prop_delay_steps = 0
    post_target_var = pre_target_var = "Isyn"
    output_location: VarLocation | None = None  # by default the model's settings decide
    sparse_connectivity_location = dendritic_delay_location = VarLocation.HOST_DEVICE
    parallelism_hint = ParallelismHint.POSTSYNAPTIC
    num_threads_per_spike = 1
    narrow_sparse_ind_enabled = False

    def __init__(
        self,
        name: str,
        identifier: str,
        matrix_type: SynapseMatrixType,
        ends: tuple[NeuronGroup, NeuronGroup],
        weight_update: Init,
        postsynaptic: Init,
        connectivity: Init,
    ) -> None:
        super().__init__(name, identifier, weight_update)
        self.matrix_type = matrix_type
        self.src, self.trg = ends
        self.wu_initialiser, self.ps_initialiser = weight_update, postsynaptic
        self.psm = Part(self, postsynaptic, f"{identifier}.psm")
        self.connectivity = Part(self, connectivity, f"{identifier}.connectivity")
        self.parts += [self.psm, self.connectivity]
        self.psm_vars, self.psm_extra_global_params = self.psm.variables, self.psm.arrays
        self.connectivity_extra_global_params = self.connectivity.arrays
        self._spread_over(self)
        self._refer(self.part, "pre_ref", self.src.vars)
        self._refer(self.part, "post_ref", self.trg.vars)
        self._refer(self.part, "psm_ref", self.psm_vars)
        self._refer(self.psm, "ref", self.trg.vars)
        self._add_built_in("out_post", "scalar", InputAccumulator)
        self._add_built_in("den_delay", "scalar")
        self.edges: tuple[NDArray[Any], NDArray[Any]] | None = None
        self.synapse_order: NDArray[np.intp] | None = None
        self.max_source_connections = self.src.num_neurons
        self.delay_bound: int | None = None
        self._row_bound: int | None = None

    @property
    def is_sparse(self) -> bool:
        return self.matrix_type is SynapseMatrixType.SPARSE

    @property
    def has_kernel_variables(self) -> bool:
        return self.matrix_type & SynapseMatrixWeight.KERNEL

    @property
    def has_snippet(self) -> bool:
        return any(self.connectivity.snippet.tokens("row_build", "col_build", "diagonal_build"))

    @property
    def connections_set(self) -> bool:
        return self.edges is not None

    @property
    def sparse_connectivity_initialiser(self) -> Init:
        return self.connectivity.init

    toeplitz_connectivity_initialiser = sparse_connectivity_initialiser

    @property
    def kernel_size(self) -> list[int]:
        calculate = self.connectivity.snippet.kernel_size
        return [int(n) for n in calculate(self.connectivity.init.numbers)] if calculate else []

    @property
    def max_connections(self) -> int:
        if self._row_bound is not None:
            return self._row_bound
        if calculate := self.connectivity.snippet.max_row_length:
            sizes = self.src.num_neurons, self.trg.num_neurons
            return int(calculate(*sizes, self.connectivity.init.numbers))
        return self.trg.num_neurons

    @max_connections.setter
    def max_connections(self, length: int) -> None:
        self._need_sparse("max_connections")
        self._row_bound = operator.index(length)

    @property
    def max_dendritic_delay_timesteps(self) -> int:
        return self.delay_bound or 1

    @max_dendritic_delay_timesteps.setter
    def max_dendritic_delay_timesteps(self, steps: int) -> None:
        self.delay_bound = operator.index(steps)

    @property
    def stored_count(self) -> int | None:
        if self.has_kernel_variables:
            return math.prod(self.kernel_size)
        if self.matrix_type & SynapseMatrixConnectivity.DENSE:
            return self.src.num_neurons * self.trg.num_neurons
        return len(self.edges[0]) if self.edges else None

    @property
    def weight_update_var_size(self) -> int | None:
        return self.max_connections * self.src.num_neurons if self.is_sparse else self.stored_count

    def _indexes(self, name: str) -> bool:
        """Whether synapse code reads a member with a delay of its own, as `name[d]`."""
        return (name, "[") in pairwise(self.model.tokens(*_SYNAPSE_BLOCKS))

    @property
    def delays_target(self) -> bool:
        sided = self.model.having("post_var", "post_ref", "psm_ref")
        return self.back_prop_delay_steps > 0 or any(self._indexes(each.name) for each in sided)

    def reads(self, array: Array) -> bool:
        """Whether synapse code uses a reference to the array."""
        names = {name for name, each in self.part.references.items() if each.target is array}
        return not names.isdisjoint(self.model.tokens(*_SYNAPSE_BLOCKS))

    def is_delayed(self, array: Array) -> bool:
        if array in self.pre_vars.values():
            return self.axonal_delay_steps > 0
        if array in self.post_vars.values():
            return self.back_prop_delay_steps > 0 or self._indexes(array.name)
        return array in self.psm_vars.values() and self.reads(array) and self.delays_target

    def _need_sparse(self, what: str) -> None:
        if not self.is_sparse:
            raise UsageError(f"`{what}` needs SPARSE, but {self} is {self.matrix_type.name}")

    def set_sparse_connections(self, pre_indices: ArrayLike, post_indices: ArrayLike) -> None:
        self._need_sparse("set_sparse_connections")
        pre, post = np.asarray(pre_indices), np.asarray(post_indices)
        if pre.ndim != 1 or pre.shape != post.shape:
            raise UsageError(f"{self} needs two lists of one length, not {pre.shape}, {post.shape}")
        self.synapse_order = np.lexsort((post, pre))
        self.edges = pre[self.synapse_order], post[self.synapse_order]
        self._row_bound = int(np.unique(pre, return_counts=True)[1].max(initial=1))

    def _indices(self, side: int) -> NDArray[Any]:
        end = ("pre", "post")[side]
        self._need_sparse(f"get_sparse_{end}_inds")
        if self.edges and not self._runtime:
            return self.edges[side]
        return self.runtime.read(f"{self.identifier}.{end}").astype(np.int64)

    def get_sparse_pre_inds(self) -> NDArray[Any]:
        return self._indices(0)

    def get_sparse_post_inds(self) -> NDArray[Any]:
        return self._indices(1)

    def pull_connectivity_from_device(self) -> None:
        """The indices are read when they are asked for, so this only waits for them."""
        self.runtime.catch_up()

    def push_connectivity_to_device(self) -> None:
        if self.is_sparse:
            raise UsageError(
                f"only a custom connectivity update can rewire {self} once it has been loaded"
            )

    def events_path(self, side: str) -> str | None:
        """What the events of the side `pre` or `post` are recorded as, if they are."""
        population = self.src if side == "pre" else self.trg
        has_events = f"{side}_event_threshold_condition" in self.model.code
        is_recorded = has_events and population.spike_event_recording_enabled
        return f"{self.identifier}.{side}_events" if is_recorded else None

    def _events(self, side: str) -> Events:
        if (path := self.events_path(side)) is None:
            raise UsageError(
                f"{self} has no {side}synaptic events on record; they take a threshold condition, "
                "and `spike_event_recording_enabled` on the neuron population"
            )
        return self.runtime.events(path)

    @property
    def pre_spike_event_recording_data(self) -> Events:
        return self._events("pre")

    @property
    def post_spike_event_recording_data(self) -> Events:
        return self._events("post")

    @property
    def out_post(self) -> Array | None:
        array = self.built_in["out_post"].if_loaded()
        if self._runtime and not array:
            raise UsageError(
                f"{self} does not keep `out_post`; before the build, "
                "set its `output_location` to VarLocation.HOST_DEVICE"
            )
        return array

    def pull_in_syn_from_device(self) -> None:
        self.built_in["out_post"].pull_from_device()

    def push_in_syn_to_device(self) -> None:
        self.built_in["out_post"].push_to_device()

    def pull_psm_extra_global_param_from_device(self, egp_name: str) -> None:
        self.psm_extra_global_params[egp_name].pull_from_device()

    def push_psm_extra_global_param_to_device(self, egp_name: str) -> None:
        self.psm_extra_global_params[egp_name].push_to_device()

    def set_ps_param_dynamic(self, param_name: str, dynamic: bool = True) -> None:
        self.psm.set_dynamic(param_name, dynamic)

    set_wu_param_dynamic = Group.set_param_dynamic
    set_wu_var_location = set_ps_var_location = Group.set_var_location
    set_wu_pre_var_location = set_wu_post_var_location = Group.set_var_location
    get_wu_var_location = get_ps_var_location = Group.get_var_location
    get_wu_pre_var_location = get_wu_post_var_location = Group.get_var_location


class CustomUpdateBase(Group):
    noun = "custom update"

    def __init__(self, name: str, identifier: str, init: Init, update_group_name: str) -> None:
        super().__init__(name, identifier, init)
        self.update_group_name = update_group_name
        self._refer(self.part, "ref")
        self.targets = [reference.target for reference in self.part.references.values()]
        self._refer(self.part, "array_ref")
        if not self.targets:
            raise UsageError(f"{self} needs a variable reference, to say what it runs over")
        dims = reduce(operator.or_, (target.dims for target in self.targets))
        for variable in self.vars.values():
            variable.dims = get_var_access_dim(variable.access, dims)
            variable.synapses = self.targets[0].synapses

    def element_count(self, array: Array) -> int | None:
        return self.targets[0].group.element_count(self.targets[0])


class CustomUpdate(CustomUpdateBase):
    @property
    def num_neurons(self) -> int | None:
        return self.element_count(self.targets[0])


class CustomUpdateWU(CustomUpdateBase):
    @property
    def synapse_group(self) -> SynapseGroup | None:
        return self.targets[0].synapses


class CustomConnectivityUpdate(_SidedGroup):
    noun = "custom connectivity update"

    def __init__(
        self, name: str, identifier: str, init: Init, update_group_name: str, synapses: SynapseGroup
    ) -> None:
        super().__init__(name, identifier, init)
        self.update_group_name = update_group_name
        self._spread_over(synapses)
        for keyword in ("ref", "pre_ref", "post_ref", "array_ref"):
            self._refer(self.part, keyword)
        for variable in self.part.variables.values():
            variable.dims &= ~VarAccessDim.BATCH

    set_pre_var_location = set_post_var_location = Group.set_var_location
    get_pre_var_location = get_post_var_location = Group.get_var_location
