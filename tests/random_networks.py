"""Whole random networks: their updates, reductions and rewiring, and a run block."""

from networks import Group
from random_code import bounded, readable
from random_groups import TYPES, Variable
from random_models import Name, Scope
from random_synapses import KERNELS, STORED, SynapseMaker

FOLDS = ["SUM", "SUM", "MAX", "MIN"]
SUMMED_TYPES = ["scalar", "scalar", "float", "double", "int", "uint32_t", "int64_t", "int16_t"]


def name_of(member):
    return Name(member.name, member.type, is_writable=member.mode == "READ_WRITE")


def has_columns(group):
    blocks = dict(group.settings["weight_update"].callee.code)
    return "post_spike_syn" in blocks or "post_event_syn" in blocks


class NetworkMaker(SynapseMaker):
    def some_variables(self, over, most):
        """A dendritic delay `d` is left alone, since it must stay in range."""
        known = [v for v in self.variables.get(over.name, []) if not v.path.endswith(".d")]
        return self.random.sample(known, min(len(known), self.random.randint(1, most)))

    def refer(self, draft, kind, variable, mode):
        return draft.add(kind, variable.type, lambda _: variable.path, mode)

    def fold(self):
        return self.pick(FOLDS[:-1] if self.for_genn else FOLDS)

    def reference_mode(self, variable, has_batch, is_whole):
        """`is_whole` says whether the variable has all the axes of the update's elements."""
        if is_whole and (variable.has_batch or not has_batch or self.batch == 1):
            modes = ["READ_WRITE", "READ_WRITE", "READ_ONLY"]
            return self.pick(modes + ["BROADCAST"] * self.beyond_genn(0.5))
        can_sum = variable.type in SUMMED_TYPES and self.beyond_genn(0.6)
        return "REDUCE_SUM" if can_sum else "READ_ONLY"

    def add_references(self, draft, over):
        """Returns whether the update runs over the batch."""
        is_kernel = over.settings.get("matrix") in KERNELS
        chosen = [("ref", v, v.has_element and not is_kernel) for v in self.some_variables(over, 3)]
        if self.for_genn and not any(is_whole for *_, is_whole in chosen):  # it has no `->`
            chosen.append(("ref", self.variables[over.name][0], True))
        if over.kind == "population":
            chosen += [
                ("ref", Variable(f"{group.name}.out_post", "scalar", True), True)
                for group in self.network.of_kind("synapses")
                if group.target is over and self.beyond_genn(0.1)
            ]
        for kind, neurons in (("pre_ref", over.source), ("post_ref", over.target)):
            if neurons and self.beyond_genn(0.4):
                (variable,) = self.some_variables(neurons, 1)
                if all(variable != other for _, other, _ in chosen):
                    chosen.append((kind, variable, False))
        has_batch = not chosen or any(variable.has_batch for _, variable, _ in chosen)
        for kind, variable, is_whole in chosen:
            self.refer(draft, kind, variable, self.reference_mode(variable, has_batch, is_whole))
        return has_batch

    def add_own_variables(self, draft, over):
        matrix = over.settings.get("matrix")
        if matrix in (None, *STORED) and self.chance(0.5):
            own = self.pick(TYPES)
            draft.add("var", own, lambda _: self.number(own), "READ_WRITE")
        axes = ["TO_PRE", "TO_POST", "ALL"] if matrix else ["NEURON", "NEURON", "ALL"]
        axes += ["TO_KERNEL"] if matrix in KERNELS else ["BATCH"] * (matrix in (None, *STORED))
        if self.for_genn:
            axes = [] if matrix else ["NEURON"]
        for _ in range(self.pick([0, 1, 1, 2, 3]) if axes else 0):
            type_ = self.pick(SUMMED_TYPES)
            draft.add("var", type_, lambda _: 0, f"REDUCE_{self.pick(axes)}_{self.fold()}")

    def contribution(self, member):
        def write(scope):
            statement = f"{member.name} = {self.amount(scope, member.type)};"
            is_optional = member.mode.startswith("REDUCE") and self.beyond_genn(0.25)
            return f"if ({self.sometimes(scope)}) {statement}" if is_optional else statement

        return write

    def write_passes(self, draft, indices):
        members = draft.definition.of_kind("var", "ref", "pre_ref", "post_ref")
        targets = [m for m in members if m.mode.startswith(("REDUCE", "BROADCAST"))]
        names = draft.names() + indices + [name_of(m) for m in members if m not in targets]
        passes = 1 if self.for_genn else self.pick([1, 1, 2, 3])
        turns = [self.random.randrange(passes) for _ in targets]
        for turn in range(passes):
            due = [target for target, own in zip(targets, turns, strict=True) if own == turn]
            code = self.code(names, [self.contribution(m) for m in due], repeatable=False)
            draft.definition.code.append(("update", code))
            names += [bounded(m.name, m.type) for m in due if m.mode != "BROADCAST"]

    def finish_update(self, kind, draft, over):
        group = Group(kind, self.new_name("U"), target=over)
        shared = ["after_step", "after_step", "first", "second"]
        group.update_group = f"own{group.name}" if self.for_genn else self.pick(shared)
        group.call = draft.call(group)
        self.add_group(group, group.call)
        own = draft.definition.of_kind("var", "pre_var", "post_var")
        self.network.saves += [f"{group.name}.{member.name}" for member in own]

    def add_update(self, over):
        draft = self.draft("custom_update_model", varying=("dynamic",))
        self.add_references(draft, over)
        self.add_own_variables(draft, over)
        indices = ["id"] if over.kind == "population" else ["id_pre", "id_post"]
        names = [readable(index) for index in indices if self.chance(0.6)]
        self.may_draw = self.beyond_genn(0.5) and over.settings.get("matrix") != "BITMASK"
        self.write_passes(draft, [readable("3u", is_uniform=True), *names, *self.clock()])
        self.may_draw = not self.for_genn
        self.finish_update("custom_update", draft, over)

    def add_rewiring(self, over):
        draft = self.draft("custom_connectivity_update_model", varying=("dynamic",))
        over.settings["max_connections"] = max(over.target.size, 500) + self.pick([0, 3])
        count = draft.add("pre_var", "uint32_t", lambda _: self.number("uint32_t"), "READ_WRITE")
        if self.chance(0.5):
            draft.add("var", "int", lambda _: self.number("int"), "READ_WRITE")
        for variable in self.some_variables(over, 2):
            if self.batch == 1 or not variable.has_batch:
                self.refer(draft, "ref", variable, "READ_WRITE")
        row = [*draft.names("pre_var"), readable("id_pre"), readable("(int)(t * 2)", "int", True)]
        each = [name_of(member) for member in draft.definition.of_kind("var", "ref")]
        visited, scope = [*row, *each, readable("id_post")], Scope(tuple(row))
        values = [f"{self.whole(scope, 1000)} % num_post"]
        values += [self.amount(scope, name.type) for name in each]
        code = f"""for_each_synapse {{\n{self.code(visited)}
            if ({self.sometimes(Scope(tuple(visited)))}) remove_synapse();\n}}
            {count.name} += row_length;
            if (row_length < row_stride) add_synapse({", ".join(values)});\n"""
        draft.definition.code.append(("row_update", code))
        self.finish_update("custom_connectivity_update", draft, over)

    def add_updates(self):
        populations = self.network.of_kind("population")
        synapses = [] if self.theme == "static" else self.network.of_kind("synapses")
        for group in synapses:
            if self.for_genn and has_columns(group):
                continue
            if group.settings["matrix"] == "SPARSE" and self.chance(0.3 if self.for_genn else 0.12):
                self.add_rewiring(group)
        if self.for_genn:
            synapses = [
                group
                for group in synapses
                if group.settings["matrix"] in STORED and group.name in self.variables
            ]
        for _ in range(self.pick([0, 1, 1, 2])):
            self.add_update(self.pick(synapses if synapses and self.chance(0.5) else populations))

    def write_run_block(self):
        updates = sorted({group.update_group for group in self.network.groups} - {"", "after_step"})
        for _ in range(self.pick([2, 3])):
            self.network.run.append(("step", self.pick([1, 2, 5, 7, 11] * 3 + [70])))
            self.network.run += [("update", group) for group in updates if self.chance(0.8)]
            self.network.run += [
                ("set", path, self.number(type_))
                for path, type_ in self.dynamic
                if self.chance(0.5)
            ]
        self.network.run.append(("step", self.pick([3, 8])))

    def make(self):
        draft = self.neuron_model()
        for _ in range(self.pick([1, 2, 2, 3])):
            if self.network.groups and self.chance(0.3):
                draft = self.neuron_model()
            self.add_population(draft)
        populations = self.network.of_kind("population")
        if self.chance(0.25):
            self.add_current_source(self.pick(populations))
        pairs = [(a, b) for a in populations for b in populations if self.can_join(a, b)]
        for _ in range(self.pick([1, 1, 2, 2, 3]) if pairs else 0):
            self.add_synapses(*self.pick(pairs))
        self.add_updates()
        self.write_run_block()
        return self.network


def random_network(seed, for_genn=False):
    return NetworkMaker(seed, for_genn).make()
