"""Runs a random network through whichever `pygenn` is imported: random_pygenn.py SEED FOLDER."""

import sys
from pathlib import Path

import numpy as np
import pygenn

from networks import Call
from random_networks import random_network

# For each kind of member, the argument that declares it and the enumeration of its modes.
DECLARATIONS = {
    "param": ("params", None),
    "var": ("vars", "VarAccess"),
    "pre_var": ("pre_vars", "VarAccess"),
    "post_var": ("post_vars", "VarAccess"),
    "ref": ("neuron_var_refs", "VarAccessMode"),
    "pre_ref": ("pre_neuron_var_refs", "VarAccessMode"),
    "post_ref": ("post_neuron_var_refs", "VarAccessMode"),
    "psm_ref": ("psm_var_refs", "VarAccessMode"),
}
CREATORS = {
    "var_init": "create_var_init_snippet",
    "sparse_connectivity": "create_sparse_connect_init_snippet",
    "toeplitz_connectivity": "create_toeplitz_connect_init_snippet",
}
SYNAPSE_SETTINGS = ["axonal_delay_steps", "back_prop_delay_steps", "max_connections"]
SYNAPSE_SETTINGS += ["max_dendritic_delay_timesteps", "post_target_var", "pre_target_var"]
CREATED = []  # PyGeNN does not keep its models alive


def declaration(definition, member, call):
    """The keyword and the entry that declare a member."""
    if member.kind == "array":
        return "extra_global_params", (member.name, member.type + "*")
    if member.kind == "input":
        return "additional_input_vars", (member.name, member.type, call.arguments[member.name])
    keyword, modes = DECLARATIONS[member.kind]
    if definition.kind.startswith("custom") and member.kind == "ref":
        keyword = "var_refs"
    if definition.kind == "custom_update_model" and member.kind == "var":
        modes = "CustomUpdateVarAccess"
    mode = [getattr(getattr(pygenn, modes), member.mode)] if modes else []
    return keyword, (member.name, member.type, *mode)


def create_model(call):
    definition, arguments = call.callee, {}
    for member in definition.members:
        keyword, entry = declaration(definition, member, call)
        arguments.setdefault(keyword, []).append(entry)
    for block, text in definition.code:
        arguments["var_init_code" if block == "init" else f"{block}_code"] = text
    for name, value in definition.settings.items():
        if name == "auto_refractory":
            arguments["auto_refractory_required"] = True
        elif name == "kernel_size":
            arguments["calc_kernel_size_func"] = lambda _, size=value: size
        elif name == "max_row_length":
            arguments["calc_max_row_len_func"] = lambda *_, length=value: length
        else:
            arguments[f"{name}_code"] = value
    create = getattr(pygenn, CREATORS.get(definition.kind, f"create_{definition.kind}"))
    CREATED.append(create(definition.name, **arguments))
    return CREATED[-1]


def is_dynamic(value):
    return isinstance(value, Call) and value.name == "dynamic"


def parameters(call):
    values = {member.name: call.arguments[member.name] for member in call.callee.of_kind("param")}
    return {name: x.arguments[0] if is_dynamic(x) else x for name, x in values.items()}


def first_values(call, kind="var"):
    values = {member.name: call.arguments[member.name] for member in call.callee.of_kind(kind)}
    return {
        name: pygenn.init_var(create_model(x), parameters(x)) if isinstance(x, Call) else x
        for name, x in values.items()
    }


def set_arrays(call, arrays):
    for member in call.callee.of_kind("array"):
        arrays[member.name].set_init_values(np.array(call.arguments[member.name]))


class Program:
    def __init__(self, network):
        self.network, self.groups, self.rows = network, {}, {}
        settings = network.settings
        self.model = pygenn.GeNNModel(
            settings["precision"], "net", time_precision=settings["time_precision"]
        )
        self.model.dt = settings["dt"]
        for description in network.groups:
            group, call = getattr(self, f"add_{description.kind}")(description)
            self.groups[description.name] = group
            set_arrays(call, group.extra_global_params)
            for name, value in call.arguments.items():
                if is_dynamic(value) and description.kind == "synapses":
                    group.set_wu_param_dynamic(name)
                elif is_dynamic(value):
                    group.set_param_dynamic(name)

    def reference(self, path):
        owner, *middle, name = path.split(".")
        if middle:
            return pygenn.create_psm_var_ref(self.groups[owner], name)
        create = pygenn.create_wu_var_ref if owner in self.rows else pygenn.create_var_ref
        return create(self.groups[owner], name)

    def references(self, call, kind="ref"):
        return {m.name: self.reference(call.arguments[m.name]) for m in call.callee.of_kind(kind)}

    def add_population(self, group):
        call = group.call
        added = self.model.add_neuron_population(
            group.name, group.size, create_model(call), parameters(call), first_values(call)
        )
        added.spike_recording_enabled = (f"{group.name}.spikes", {}) in self.network.records
        return added, call

    def add_current_source(self, group):
        call, target = group.call, self.groups[group.target.name]
        bound = parameters(call), first_values(call), self.references(call)
        added = self.model.add_current_source(group.name, create_model(call), target, *bound)
        added.target_var = group.settings["target_var"]
        return added, call

    def connectivity(self, group):
        call = group.settings.get("connectivity")
        if call is None or call.name == "edges":
            return None
        if group.settings["matrix"] == "TOEPLITZ":
            return pygenn.init_toeplitz_connectivity(create_model(call), parameters(call))
        if call.name == "OneToOne":
            return pygenn.init_sparse_connectivity(call.name)
        return pygenn.init_sparse_connectivity(create_model(call), parameters(call))

    def add_synapses(self, group):
        call, post = group.settings["weight_update"], group.settings["postsynaptic"]
        weights = pygenn.init_weight_update(
            create_model(call),
            parameters(call),
            *(first_values(call, kind) for kind in ("var", "pre_var", "post_var")),
            *(self.references(call, kind) for kind in ("pre_ref", "post_ref")),
            {m.name: call.arguments[m.name].split(".")[-1] for m in call.callee.of_kind("psm_ref")},
        )
        postsynaptic = pygenn.init_postsynaptic(
            create_model(post), parameters(post), first_values(post), self.references(post)
        )
        ends = self.groups[group.source.name], self.groups[group.target.name]
        matrix = group.settings["matrix"]
        added = self.model.add_synapse_population(
            group.name, matrix, *ends, weights, postsynaptic, self.connectivity(group)
        )
        edges = group.settings.get("connectivity")
        if edges and edges.name == "edges":
            added.set_sparse_connections(*map(np.array, edges.arguments.values()))
        for name in filter(group.settings.__contains__, SYNAPSE_SETTINGS):
            setattr(added, name, group.settings[name])
        set_arrays(post, added.psm_extra_global_params)
        self.rows[group.name] = added if matrix == "SPARSE" else None
        return added, call

    def add_custom_update(self, group):
        call = group.call
        bound = parameters(call), first_values(call), self.references(call)
        add = self.model.add_custom_update
        self.note_rows(group)
        return add(group.name, group.update_group, create_model(call), *bound), call

    def add_custom_connectivity_update(self, group):
        call, target = group.call, self.groups[group.target.name]
        bound = [first_values(call, kind) for kind in ("var", "pre_var", "post_var")]
        bound = parameters(call), *bound, self.references(call)
        add = self.model.add_custom_connectivity_update
        self.note_rows(group)
        return add(group.name, group.update_group, target, create_model(call), *bound), call

    def note_rows(self, update):
        if update.target.name in self.rows:
            self.rows[update.name] = self.rows[update.target.name]

    def run(self):
        self.model.build()
        self.model.load(num_recording_timesteps=self.network.steps)
        for action, first, *rest in self.network.run:
            if action == "step":
                for _ in range(first):
                    self.model.step_time()
            elif action == "update":
                self.model.custom_update(first)
            else:
                owner, name = first.split(".")
                self.groups[owner].set_dynamic_param_value(name, *rest)

    def values(self, path):
        """Sparse values come sorted and beside their indices, since rewiring can repeat a pair."""
        owner, *middle, name = path.split(".")
        group, rows = self.groups[owner], self.rows.get(owner)
        if name in ("pre", "post"):
            group.pull_connectivity_from_device()
            return np.sort(getattr(group, f"get_sparse_{name}_inds")())
        kinds = ["psm_vars"] if middle else ["vars", "pre_vars", "post_vars"]
        kind = next(kind for kind in kinds if name in getattr(group, kind, ()))
        if rows:
            rows.pull_connectivity_from_device()
        variable = getattr(group, kind)[name]
        variable.pull_from_device()
        if kind != "vars" or not rows:
            return np.ravel(
                variable.values
                if kind == "vars" and owner in self.rows
                else variable.current_values
            )
        columns = rows.get_sparse_pre_inds(), rows.get_sparse_post_inds(), variable.values
        return np.array(sorted(zip(*(column.tolist() for column in columns), strict=True)))

    def save(self, folder):
        for path in self.network.saves:
            np.save(folder / f"{path}.npy", self.values(path))
        recorded = [path for path, _ in self.network.records if path.endswith(".spikes")]
        if recorded:
            self.model.pull_recording_buffers_from_device()
        for path in recorded:
            times, neurons = self.groups[path.split(".")[0]].spike_recording_data[0]
            np.save(folder / f"{path}.npy", sorted(zip(times, neurons, strict=True)))


if __name__ == "__main__":
    program = Program(random_network(int(sys.argv[1]), for_genn=True))
    program.run()
    program.save(Path(sys.argv[2]))
