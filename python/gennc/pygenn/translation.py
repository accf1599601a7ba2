"""Writes a PyGeNN model as a GDL file, with its arrays in .npy files beside it."""

import operator
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from .arrays import Array, Part, Reference, Variable
from .bindings import number
from .built_in import library
from .definitions import code_argument
from .diagnostics import READ_IN_PYTHON, UsageError
from .enums import VarAccessDim, VarLocation, VarLocationAttribute
from .genn_groups import (
    CurrentSource,
    CustomConnectivityUpdate,
    CustomUpdateBase,
    CustomUpdateWU,
    Group,
    NeuronGroup,
    SynapseGroup,
    as_type,
)
from .listing import Listing, Namespace, literal
from .snippets import TOKEN, Kind, Member, Number, Snippet
from .types import DTYPES

if TYPE_CHECKING:
    from .model import ModelSpec

# What the build sees in place of a value that is supplied on loading, so that the cache has one
# build for all values.
_STAND_IN = 1

Update = CustomUpdateBase | CustomConnectivityUpdate


def _declaration(snippet: Snippet, member: Member) -> str:
    # A derived parameter is a Python function, so GDL receives its result.
    keyword = "param" if member.keyword == "derived" else member.keyword
    text = f"{keyword} {member.type} {snippet.gdl_name(member.name)}"
    if member.access and member.access.name != "READ_WRITE":
        text += f" : {member.access.name}"
    if member.value is not None:
        text += f" = {literal(as_type(number(f'`{member.name}`', member.value), member.type))}"
    return f"{text};"


def _definition(snippet: Snippet, name: str, settings: dict[str, object]) -> Listing:
    origin, listing = snippet.origin, Listing()
    assert origin
    listing.add(f"{snippet.kind.value} {name} {{", origin)
    derives = any(member.func for member in snippet.members)
    for member in snippet.members:
        note = READ_IN_PYTHON if derives and member.keyword == "param" else ""
        listing.add(f"    {_declaration(snippet, member)}  {note}", origin)
    for block, code in snippet.code.items():
        origins = [
            origin.in_code(code_argument(block), line_number, line)
            for line_number, line in enumerate(code.split("\n"), 1)
        ]
        head, tail = (f"{block} =", ";") if block.endswith("condition") else (f"{block} {{", " }")
        listing.add_code(
            head, TOKEN.sub(lambda word: snippet.gdl_name(word[0]), code), tail, origins
        )
    for setting, value in settings.items():
        listing.add(f"    {setting} = {value};", origin)
    if snippet.auto_refractory:
        listing.add("    auto_refractory = true;", origin)
    listing.add("}", origin)
    return listing


def _input_name(group: Group, population: NeuronGroup, name: str) -> str:
    if all(member.name != name for member in population.model.having("input")):
        raise UsageError(f"{group} targets `{name}`, which is not an input of {population}")
    return population.model.gdl_name(name)


def _running_order(update: Update) -> int:
    """GeNN runs the updates of a group kind by kind, where GDL keeps the order of its text."""
    if any(reference.transpose for reference in update.part.references.values()):
        return 3
    return 2 if isinstance(update, CustomConnectivityUpdate) else isinstance(update, CustomUpdateWU)


class Translation:
    """The GDL for a model as it now stands, and what else it takes to load that."""

    def __init__(self, model: "ModelSpec") -> None:
        self._model = model
        self.name = Namespace().claim(model.name)
        self.files: dict[str, NDArray[Any]] = {}
        self.defines: dict[str, Number] = {"seed": _STAND_IN}
        self.dynamic_values: dict[str, Number] = {}  # by path
        self.update_groups: dict[str, str] = {}
        self.recordings: list[str] = []
        self.built_ins: list[Array] = []  # those that the model names, and which therefore exist

        self._group_names = Namespace(group.identifier for group in model.groups)
        self._update_group_names = Namespace(["after_step"])  # GDL runs that one by itself
        self._model_names = {kind: Namespace(library(kind)) for kind in Kind}
        self._defined: dict[tuple[str, str], str] = {}
        self._constants, self._definitions = Listing(), Listing()
        self.listing = self._whole()

    def _whole(self) -> Listing:
        model = self._model
        updates: list[Update] = [
            *model.custom_updates.values(),
            *model.custom_connectivity_updates.values(),
        ]
        populations, sources, synapses, updating = Listing(), Listing(), Listing(), Listing()
        for population in model.neuron_populations.values():
            self._population(populations, population)
        for source in model.current_sources.values():
            self._current_source(sources, source)
        for group in model.synapse_populations.values():
            self._synapses(synapses, group)
        for update in sorted(updates, key=_running_order):
            self._update(updating, update)

        whole = Listing()
        whole.add("// Written by gennc.pygenn, which replaces it. To keep it, copy its folder.")
        self._settings(whole)
        whole.add_paragraph(self._constants)
        whole.extend(self._definitions)
        for paragraph in (populations, sources, synapses, updating, self._records(), self._run()):
            whole.add_paragraph(paragraph)
        return whole

    def _settings(self, listing: Listing) -> None:
        model = self._model
        settings = {
            "precision": model.precision,
            "time_precision": model.time_precision,
            "dt": literal(float(model.dt)),
            "batch_size": operator.index(model.batch_size),
        }
        if model.seed:
            settings["seed"] = operator.index(model.seed)
        if model.allow_nan:
            settings["allow_nan"] = "true"
        listing.add(f"model {self.name} {{", model.origin)
        for name, value in settings.items():
            listing.add(f"    {name} = {value};", model.origin)
        listing.add("}", model.origin)

    # Groups

    def _population(self, listing: Listing, group: NeuronGroup) -> None:
        head = f"population {group.identifier} : {group.num_neurons} of {self._name(group.part)}"
        listing.add_call(head, self._arguments(group.part), ";", group.origin)

    def _current_source(self, listing: Listing, group: CurrentSource) -> None:
        head = f"current_source {group.identifier} : {self._name(group.part)}"
        end = ";"
        if group.target_var != "Isyn":
            end = f" {{ target_var = {_input_name(group, group.target_pop, group.target_var)}; }}"
        tail = f" -> {group.target_pop.identifier}{end}"
        listing.add_call(head, self._arguments(group.part), tail, group.origin)

    def _synapses(self, listing: Listing, group: SynapseGroup) -> None:
        ends = f"{group.src.identifier} -> {group.trg.identifier}"
        listing.add(f"synapses {group.identifier} : {ends} {{", group.origin)
        self._connectivity(listing, group)
        for setting, part in (("weight_update", group.part), ("postsynaptic", group.psm)):
            head = f"    {setting} = {self._name(part)}"
            listing.add_call(head, self._arguments(part), ";", group.origin)
        for setting, value in self._synapse_settings(group):
            listing.add(f"    {setting} = {value};", group.origin)
        listing.add("}", group.origin)

    def _connectivity(self, listing: Listing, group: SynapseGroup) -> None:
        part = group.connectivity
        if group.is_sparse and (group.edges or not group.has_snippet):
            ends = zip(("pre", "post"), group.edges or [np.empty(0, int)] * 2, strict=True)
            files = [f"{end} = {self._file(f'{group.identifier}.{end}', ids)}" for end, ids in ends]
            listing.add_call("    connectivity = edges", files, ";", group.origin)
        elif group.has_snippet:
            settings: dict[str, object] = {}
            if part.snippet.kind is Kind.TOEPLITZ and part.snippet.max_row_length:
                settings["max_row_length"] = group.max_connections
            if part.snippet.kernel_size:
                settings["kernel_size"] = group.kernel_size
            head = f"    connectivity = {self._name(part, settings)}"
            listing.add_call(head, self._arguments(part), ";", group.origin)

    def _synapse_settings(self, group: SynapseGroup) -> Iterator[tuple[str, object]]:
        implied = "SPARSE" if group.has_snippet or group.is_sparse else "DENSE"
        if group.matrix_type.name != implied:
            yield "matrix", group.matrix_type.name
        for delay in ("axonal_delay_steps", "back_prop_delay_steps"):
            if steps := getattr(group, delay):
                yield delay, operator.index(steps)
        if group.delay_bound is not None:
            # Programs often give their longest delay as the bound, and GeNN lets it wrap round to
            # none. A slot more delivers it on time, but would be seen through a reference.
            is_seen = any(group.built_in["den_delay"] is target for target in self._targets())
            yield "max_dendritic_delay_timesteps", group.delay_bound + (not is_seen)
        rewirings = self._model.custom_connectivity_updates.values()
        models = [update.model for update in rewirings if update.synapse_group is group]
        if any(model.mentions("add_synapse", "row_stride") for model in models):
            yield "max_connections", group.max_connections
        for setting, population in (("post_target_var", group.trg), ("pre_target_var", group.src)):
            if (name := getattr(group, setting)) != "Isyn":
                yield setting, _input_name(group, population, name)

    def _targets(self) -> Iterator[Array]:
        for group in self._model.groups:
            yield from (reference.target for reference in group.part.references.values())

    def _update(self, listing: Listing, group: Update) -> None:
        name = group.update_group_name
        if name not in self.update_groups:
            self.update_groups[name] = self._update_group_names.claim(name)
        keyword, tail = "custom_update", f" in {self.update_groups[name]};"
        if isinstance(group, CustomConnectivityUpdate):
            keyword = "custom_connectivity_update"
            tail = f" -> {group.synapse_group.identifier}{tail}"
        head = f"{keyword} {group.identifier} : {self._name(group.part)}"
        listing.add_call(head, self._arguments(group.part), tail, group.origin)

    def _records(self) -> Listing:
        listing = Listing()
        for population in self._model.neuron_populations.values():
            if population.spike_recording_enabled:
                self.recordings.append(population.identifier)
                listing.add(f"record {population.identifier}.spikes;", population.origin)
        for group in self._model.synapse_populations.values():
            for path in filter(None, map(group.events_path, ("pre", "post"))):
                self.recordings.append(path)
                listing.add(f"record {path};", group.origin)
        return listing

    def _offered(self) -> Iterator[Array]:
        """The built-in arrays that GeNN lets a program reach."""
        for population in self._model.neuron_populations.values():
            if population.uses_time("st", "sT"):
                yield population.built_in["spike_time"]
            if population.uses_time("prev_st", "prev_sT"):
                yield population.built_in["prev_spike_time"]
        # A group that keeps `out_post` can share neither its accumulator nor its rows.
        model = self._model
        default = (
            VarLocation.DEVICE if model.fuse_postsynaptic_models else model.default_var_location
        )
        for group in model.synapse_populations.values():
            if (group.output_location or default) & VarLocationAttribute.HOST:
                yield group.built_in["out_post"]

    def _run(self) -> Listing:
        listing = Listing()
        if unnamed := [array for array in self._offered() if array not in self.built_ins]:
            listing.add("// Python never runs this. It names what would otherwise not be stored.")
            listing.add("run {")
            for array in unnamed:
                listing.add(f"    save({array.path});", array.group.origin)
            listing.add("}")
        self.built_ins += unnamed
        return listing

    # Models and their arguments

    def _name(self, part: Part, settings: dict[str, object] | None = None) -> str:
        """The name of a part's model, which is defined if it is new. Equal models become one."""
        snippet = part.snippet
        if snippet.origin is None:
            return snippet.name
        key = snippet.name, _definition(snippet, "", settings or {}).text
        if key not in self._defined:
            name = self._defined[key] = self._model_names[snippet.kind].claim(snippet.name)
            self._definitions.add_paragraph(_definition(snippet, name, settings or {}))
        return self._defined[key]

    def _arguments(self, part: Part) -> list[str]:
        values = ((member, self._argument(part, member)) for member in part.snippet.members)
        return [f"{part.snippet.gdl_name(each.name)} = {value}" for each, value in values if value]

    def _argument(self, part: Part, member: Member) -> str | None:
        name = member.name
        if member.keyword == "param":
            value = as_type(part.init.numbers[name], member.type)
            return self._dynamic(part, member, value) if name in part.dynamic else literal(value)
        if member.func:
            derived = member.func(dict(part.init.numbers), self._model.dt)
            return literal(as_type(number(f"`{name}` of {part.snippet}", derived), member.type))
        if name in part.variables:
            return self._initial(part.variables[name])
        if name in part.references:
            return self._reference(part.references[name])
        if name in part.arrays and not part.snippet.mentions(f"allocate{name}"):
            array = part.arrays[name]
            return self._store(
                array, np.ravel([] if array.init_values is None else array.init_values)
            )
        return None

    def _dynamic(self, part: Part, member: Member, value: Number) -> str:
        path = part.path(member)
        if member.name in part.snippet.tokens("require"):  # which a stand-in might fail
            return f"dynamic({literal(value)})"
        constant = self._group_names.claim(path)
        self._constants.add(f"const {constant} = {literal(value)};", part.init.origin)
        self.defines[constant] = as_type(_STAND_IN, member.type)
        self.dynamic_values[path] = value
        return f"dynamic({constant})"

    def _reference(self, reference: Reference) -> str:
        target = reference.target
        for array in filter(None, (target, reference.transpose)):
            if array.group not in self._model.groups:
                raise UsageError(f"a reference names {array}, which is in another model")
        if target in target.group.built_in.values() and target.name != "den_delay":
            self.built_ins.append(target)
        if reference.transpose:
            return f"transpose({target.path}, {reference.transpose.path})"
        return target.path

    def _initial(self, variable: Variable) -> str:
        initial = variable.initial
        variable.stored_values = None
        if isinstance(initial, Part):
            return f"{self._name(initial)}({', '.join(self._arguments(initial))})"
        if isinstance(initial, np.ndarray):
            return self._store(variable, self._spread(variable, initial))
        return literal(as_type(initial, variable.type))

    def _spread(self, variable: Variable, values: NDArray[Any]) -> NDArray[Any]:
        """Values for a batch or for one instance, broadcast and in the order of the synapses."""
        has_elements = VarAccessDim.ELEMENT in variable.dims
        count = variable.group.element_count(variable) if has_elements else 1
        if count is None:
            return values
        batch = variable.outer_shape(self._model.batch_size)[:1] if values.ndim > 1 else ()
        shape = (*(batch or (1,)), count)
        try:
            values = np.broadcast_to(values, shape)
        except ValueError:
            raise UsageError(
                f"{variable.group.origin}: {variable} has {count} elements, "
                f"which values of shape {values.shape} do not fit"
            ) from None
        if variable.synapses and variable.synapses.synapse_order is not None:
            values = values[:, variable.synapses.synapse_order]
        return values.ravel()

    def _store(self, array: Array, values: NDArray[Any]) -> str:
        model = self._model
        precisions = {"scalar": model.precision.name, "timepoint": model.time_precision.name}
        array.stored_values = values.astype(DTYPES[precisions.get(array.type, array.type)])
        return self._file(array.path, array.stored_values)

    def _file(self, stem: str, values: ArrayLike) -> str:
        self.files[f"{stem}.npy"] = np.asarray(values)
        return f'file("{stem}.npy")'
