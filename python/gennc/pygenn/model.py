"""GeNNModel, which collects groups, and then builds, loads and steps them."""
# ruff: noqa: A002 - `vars` is one of PyGeNN's keyword arguments

import operator
import os
import secrets
import weakref
from collections.abc import Callable, Mapping
from pathlib import Path
from time import perf_counter
from typing import TypeVar

from .arrays import Reference
from .backends import BACKENDS, GENN_CPU, backend_modules, check_backend, check_preferences
from .bindings import Init, Values, expect, init_sparse_connectivity
from .diagnostics import Origin, UsageError
from .enums import PlogSeverity, SynapseMatrixType, SynapseMatrixWeight, VarLocation
from .folder import Folder
from .genn_groups import (
    CurrentSource,
    CustomConnectivityUpdate,
    CustomUpdate,
    CustomUpdateBase,
    CustomUpdateWU,
    Group,
    NeuronGroup,
    SynapseGroup,
)
from .listing import Namespace
from .runtime import Runtime
from .snippets import Kind, Snippet
from .translation import Translation
from .types import ResolvedType, TypeLike, real_type

G = TypeVar("G", bound=Group)


class ModelSpec:
    """The description of a network."""

    dt = 0.1
    batch_size = 1
    seed = 0  # draws one for each load
    timing_enabled = False
    fuse_postsynaptic_models = fuse_pre_post_weight_update_models = False
    default_narrow_sparse_ind_enabled = allow_nan = False
    default_var_location = default_sparse_connectivity_location = VarLocation.HOST_DEVICE

    def __init__(self, name: str, precision: TypeLike, time_precision: TypeLike) -> None:
        self.name, self.precision, self.time_precision = name, precision, time_precision
        self.origin = Origin.of_caller(f"the settings of the model `{name}`")
        self.groups: dict[Group, None] = {}  # a set, in order
        self.neuron_populations: dict[str, NeuronGroup] = {}
        self.synapse_populations: dict[str, SynapseGroup] = {}
        self.current_sources: dict[str, CurrentSource] = {}
        self.custom_updates: dict[str, CustomUpdateBase] = {}
        self.custom_connectivity_updates: dict[str, CustomConnectivityUpdate] = {}
        self._identifiers = Namespace()
        self._built = False

    @property
    def precision(self) -> ResolvedType:
        return self._precision

    @precision.setter
    def precision(self, precision: TypeLike) -> None:
        self._precision = real_type(precision)

    @property
    def time_precision(self) -> ResolvedType:
        return self._time_precision

    @time_precision.setter
    def time_precision(self, precision: TypeLike) -> None:
        self._time_precision = real_type(precision)

    @property
    def dT(self) -> float:
        return self.dt

    @dT.setter
    def dT(self, dt: float) -> None:
        self.dt = dt

    @property
    def num_neurons(self) -> int:
        return sum(population.num_neurons for population in self.neuron_populations.values())

    def _need_unbuilt(self) -> None:
        if self._built:
            raise UsageError(f"the model `{self.name}` has already been built")

    def _add(self, table: dict[str, G], kind: Callable[..., G], name: str, *arguments: object) -> G:
        self._need_unbuilt()
        if name in table:
            raise UsageError(f"the model already has {table[name]}")
        table[name] = kind(name, self._identifiers.claim(name), *arguments)
        self.groups[table[name]] = None
        return table[name]

    def _own(self, table: Mapping[str, G], group: G) -> G:
        if table.get(getattr(group, "name", "")) is not group:
            raise UsageError(f"{group} is not a group of the right kind in the model `{self.name}`")
        return group

    def add_neuron_population(
        self,
        pop_name: str,
        num_neurons: int,
        neuron: Snippet | str,
        params: Values = None,
        vars: Values = None,
    ) -> NeuronGroup:
        init = Init(Kind.NEURON, neuron, param=params, var=vars)
        return self._add(self.neuron_populations, NeuronGroup, pop_name, init, int(num_neurons))

    def add_synapse_population(
        self,
        pop_name: str,
        matrix_type: SynapseMatrixType | str,
        source: NeuronGroup,
        target: NeuronGroup,
        weight_update_init: Init,
        postsynaptic_init: Init,
        connectivity_init: Init | None = None,
    ) -> SynapseGroup:
        matrix = SynapseMatrixType[matrix_type] if isinstance(matrix_type, str) else matrix_type
        connectivity = connectivity_init or init_sparse_connectivity("Uninitialised")
        kind = Kind.TOEPLITZ if matrix is SynapseMatrixType.TOEPLITZ else Kind.SPARSE
        group = self._add(
            self.synapse_populations,
            SynapseGroup,
            pop_name,
            matrix,
            tuple(self._own(self.neuron_populations, end) for end in (source, target)),
            expect(Kind.WEIGHT_UPDATE, weight_update_init, "init_weight_update"),
            expect(Kind.POSTSYNAPTIC, postsynaptic_init, "init_postsynaptic"),
            expect(kind, connectivity, f"init_{kind.value}"),
        )
        source.outgoing.append(group)
        target.incoming.append(group)
        return group

    def add_current_source(
        self,
        cs_name: str,
        current_source_model: Snippet | str,
        pop: NeuronGroup,
        params: Values = None,
        vars: Values = None,
        var_refs: Values = None,
    ) -> CurrentSource:
        init = Init(Kind.CURRENT_SOURCE, current_source_model, param=params, var=vars, ref=var_refs)
        target = self._own(self.neuron_populations, pop)
        return self._add(self.current_sources, CurrentSource, cs_name, init, target)

    def add_custom_update(
        self,
        cu_name: str,
        group_name: str,
        custom_update_model: Snippet | str,
        params: Values = None,
        vars: Values = None,
        var_refs: Values = None,
        egp_refs: Values = None,
    ) -> CustomUpdateBase:
        init = Init(
            Kind.CUSTOM_UPDATE,
            custom_update_model,
            param=params,
            var=vars,
            ref=var_refs,
            array_ref=egp_refs,
        )
        references = (each for each in init.bound.values() if isinstance(each, Reference))
        kind = CustomUpdateWU if any(each.target.synapses for each in references) else CustomUpdate
        return self._add(self.custom_updates, kind, cu_name, init, group_name)

    def add_custom_connectivity_update(
        self,
        cu_name: str,
        group_name: str,
        syn_group: SynapseGroup,
        custom_conn_update_model: Snippet | str,
        params: Values = None,
        vars: Values = None,
        pre_vars: Values = None,
        post_vars: Values = None,
        var_refs: Values = None,
        pre_var_refs: Values = None,
        post_var_refs: Values = None,
        egp_refs: Values = None,
    ) -> CustomConnectivityUpdate:
        init = Init(
            Kind.CONNECTIVITY_UPDATE,
            custom_conn_update_model,
            param=params,
            var=vars,
            pre_var=pre_vars,
            post_var=post_vars,
            ref=var_refs,
            pre_ref=pre_var_refs,
            post_ref=post_var_refs,
            array_ref=egp_refs,
        )
        synapses = self._own(self.synapse_populations, syn_group)
        table = self.custom_connectivity_updates
        return self._add(table, CustomConnectivityUpdate, cu_name, init, group_name, synapses)


def _detach(runtime: Runtime, groups: list[Group]) -> None:
    for group in groups:
        group.attach(None)
        for array in (*group.arrays(), *group.built_in.values()):
            array.unload()
    runtime.close()


class GeNNModel(ModelSpec):
    def __init__(
        self,
        precision: TypeLike = "float",
        model_name: str = "GeNNModel",
        backend: str | None = None,
        time_precision: TypeLike | None = None,
        genn_log_level: PlogSeverity = PlogSeverity.WARNING,
        code_gen_log_level: PlogSeverity = PlogSeverity.WARNING,
        transpiler_log_level: PlogSeverity = PlogSeverity.WARNING,
        runtime_log_level: PlogSeverity = PlogSeverity.WARNING,
        backend_log_level: PlogSeverity = PlogSeverity.WARNING,
        **preference_kwargs: object,
    ) -> None:
        """gennc keeps no log, so the levels have no effect."""
        super().__init__(model_name, precision, time_precision or precision)
        self.backend_name = backend
        self._preferences = preference_kwargs
        self._runtime: Runtime | None = None
        self._init_seconds = 0.0

    @property
    def backend_name(self) -> str:
        return self._backend_name

    @backend_name.setter
    def backend_name(self, name: str | None) -> None:
        self._need_unbuilt()
        self._backend_name = check_backend(name or next(iter(backend_modules)))

    def build(
        self,
        path_to_model: str | os.PathLike[str] = "./",
        always_rebuild: bool = False,
        never_rebuild: bool = False,
    ) -> None:
        """The cache knows when to build again, so the last two arguments are only hints."""
        self._need_unbuilt()
        check_preferences(self._preferences)
        self._parent = Path(path_to_model).absolute()
        Folder(self._parent, Translation(self), BACKENDS[self.backend_name]).build()
        self._built = True

    def _check_loadable(self, translation: Translation, window: int | None) -> None:
        if translation.recordings and not window:
            raise UsageError("a model that records needs load(num_recording_timesteps=...)")
        for group in self.synapse_populations.values():
            if group.is_sparse and not group.edges and not group.has_snippet:
                raise UsageError(f"{group} needs a connectivity snippet or set_sparse_connections")

    def load(self, num_recording_timesteps: int | None = None) -> None:
        if not self._built or self._loaded:
            state = "is already loaded" if self._loaded else "has not been built"
            raise UsageError(f"the model `{self.name}` {state}")
        start = perf_counter()
        translation = Translation(self)  # again, as arrays can be given after the build
        self._check_loadable(translation, num_recording_timesteps)
        folder = Folder(self._parent, translation, BACKENDS[self.backend_name])
        snippets = [part.snippet for group in self.groups for part in group.parts]
        self._runtime = Runtime(
            folder.load(self.seed or secrets.randbits(64)),
            folder.retell,
            recordings=translation.recordings,
            window=num_recording_timesteps or 0,
            # What a program's own code prints or asserts must happen though nothing is read.
            defers=not any(each.origin and each.mentions("printf", "assert") for each in snippets),
            timed=self.timing_enabled,
            shares_memory=self.backend_name == GENN_CPU,
        )
        self._update_groups = translation.update_groups
        self._attach(self._runtime, translation)
        self._init_seconds = perf_counter() - start if self.timing_enabled else 0.0

    def _attach(self, runtime: Runtime, translation: Translation) -> None:
        for group in self.groups:
            group.attach(runtime)
            for array in group.arrays():
                if not (
                    array.synapses and array.synapses.matrix_type & SynapseMatrixWeight.PROCEDURAL
                ):
                    array.load(runtime, self.batch_size)
        for array in translation.built_ins:
            array.load(runtime, self.batch_size)
        self._release = weakref.finalize(self, _detach, runtime, list(self.groups))

    @property
    def _loaded(self) -> bool:
        return self._runtime is not None

    def _need_runtime(self) -> Runtime:
        if self._runtime is None:
            raise UsageError(f"the model `{self.name}` is not loaded")
        return self._runtime

    def unload(self) -> None:
        runtime = self._need_runtime()
        try:
            runtime.catch_up()  # for the sake of any fault
        finally:
            self._runtime = None
            self._release()

    def step_time(self) -> None:
        (self._runtime or self._need_runtime()).step_time()

    def _update_group(self, name: str) -> str:
        if name not in self._update_groups:
            known = ", ".join(self._update_groups) or "none"
            raise UsageError(f"the model has no custom update group `{name}`, but: {known}")
        return self._update_groups[name]

    def custom_update(self, name: str) -> None:
        self._need_runtime().custom_update(self._update_group(name))

    def pull_recording_buffers_from_device(self) -> None:
        """Recordings are read when they are asked for, so this only waits for them."""
        self._need_runtime().catch_up()

    @property
    def t(self) -> float:
        return (self._runtime or self._need_runtime()).time

    @property
    def timestep(self) -> int:
        return (self._runtime or self._need_runtime()).timestep

    @timestep.setter
    def timestep(self, timestep: int) -> None:
        self._need_runtime().timestep = operator.index(timestep)

    # gennc interleaves the phases that GeNN times apart. One counter takes the whole time and its
    # fellows stay at zero, so that their sum is right.

    init_sparse_time = 0.0
    presynaptic_update_time = postsynaptic_update_time = synapse_dynamics_time = 0.0

    @property
    def init_time(self) -> float:
        return self._init_seconds

    @property
    def neuron_update_time(self) -> float:
        return self._need_runtime().seconds_in(None)

    def get_custom_update_time(self, name: str) -> float:
        return self._need_runtime().seconds_in(self._update_group(name))

    def get_custom_update_transpose_time(self, name: str) -> float:
        self.get_custom_update_time(name)
        return 0.0

    get_custom_update_remap_time = get_custom_update_host_time = get_custom_update_transpose_time
