"""Random populations and current sources, and the members that all random models are made of."""

import re
from dataclasses import dataclass, field

from networks import Call, Definition, Group, Member, Network
from random_code import NetworkWriter, bounded, readable
from random_models import INTEGER_TYPES, REAL_TYPES, TABLE, Name

# Around the widths of vectors, warps, slices and tiles.
SIZES = [1, 2, 3, 5, 8, 15, 16, 17, 31, 33, 63, 64, 65, 100, 129, 200, 257]
LARGE_SIZES = [600, 1025, 4200]
MOST_NEURONS = 10_000  # in all batch instances
TYPES = ["scalar"] * 6 + ["int", "uint32_t"] * 2 + INTEGER_TYPES + REAL_TYPES
MODES = ["READ_WRITE"] * 3 + ["READ_ONLY", "READ_ONLY_DUPLICATE"]
SHARED = "READ_ONLY_SHARED_NEURON"


@dataclass(frozen=True)
class Variable:
    """What an update can refer to."""

    path: str
    type: str
    has_batch: bool
    has_element: bool = True


@dataclass
class Draft:
    """A definition that is being written, with a function to bind each member for a group."""

    definition: Definition
    binders: dict = field(default_factory=dict)

    def add(self, kind, type_, binder, mode="", name=None):
        # GeNN confuses like-named members of a weight update and its postsynaptic model.
        name = name or f"{self.definition.kind[0]}{len(self.definition.members)}"
        member = Member(kind, type_, name, mode)
        self.definition.members.append(member)
        if binder:
            self.binders[member.name] = binder
        return member

    def names(self, *kinds, writable=True):
        """The parameters, and the members of these kinds."""
        return [
            Name(
                member.name,
                member.type,
                is_uniform=member.kind == "param" or member.mode == SHARED,
                is_writable=writable and member.mode == "READ_WRITE",
            )
            for member in self.definition.of_kind("param", *kinds)
        ]

    def call(self, group):
        for name in set(re.findall(r"(\w*table)\[", repr(self.definition))) - self.binders.keys():
            self.add("array", "int", lambda _: TABLE, name=name)
        return Call(self.definition, {name: bind(group) for name, bind in self.binders.items()})


class GroupMaker(NetworkWriter):
    def __init__(self, seed, for_genn):
        super().__init__(seed, for_genn)
        self.batch = 1 if for_genn else self.pick([1, 1, 1, 2, 3, 4, 9, 17])
        precisions = ["float", "float", "double"]
        settings = {"dt": self.pick([1.0, 0.5]), "precision": self.pick(precisions)}
        settings |= {"time_precision": self.pick(precisions), "batch_size": self.batch}
        self.network = Network(settings)
        self.variables = {}  # by the name of the population or synapse group that they run over
        self.dynamic = []
        # GeNN goes wrong where only some of a population's spikes and times are delayed.
        mixed = [[0], [1, 3]] if for_genn else [[0, 0, 1, 3], [0, 1, 2, 4]]
        self.delays = self.pick([[0], *mixed, [1, 2, 5], [3, 4]])
        # Some strategies apply only to synapses that chance alone would seldom make.
        self.theme = self.pick(["mixed", "mixed", "mixed", "mixed", "static", "traces"])
        if self.theme == "traces":
            self.delays = [0]
        self.may_draw = not for_genn

    def beyond_genn(self, probability):
        return not self.for_genn and self.chance(probability)

    def draft(self, kind, varying=("dynamic", "per_batch")):
        draft = Draft(Definition(kind, f"M{len(self.network.definitions)}"))
        self.network.definitions.append(draft.definition)
        for _ in range(self.pick([0, 1, 1, 2])):
            type_ = self.pick(["scalar", "scalar", "int", "uint32_t", "double"])
            how = self.pick(varying) if varying and self.chance(0.25) else None
            draft.add("param", type_, lambda group, t=type_, h=how: self.parameter(t, h, group))
        return draft

    def snippet(self, kind, name, parameters, block, code, **settings):
        """A definition whose text is fixed, and which the network needs once."""
        members = [Member("param", type_, text) for text, type_ in parameters.items()]
        definition = Definition(kind, name, members, [(block, code + "\n")], settings)
        if definition not in self.network.definitions:
            self.network.definitions.append(definition)
        return definition

    def number(self, type_):
        if type_ in REAL_TYPES:
            return self.random.randint(-12, 12) / 4
        return self.random.randint(-9 * type_.startswith("int"), 1 if type_ == "bool" else 9)

    def numbers(self, type_, count):
        return [self.number(type_) for _ in range(count)]

    def parameter(self, type_, how, group):
        if how == "dynamic":
            return Call(how, {0: self.number(type_)})
        if how is None or self.for_genn:
            return self.number(type_)
        count = self.batch if how == "per_batch" else (group.target or group).size
        return Call(how, {0: self.numbers(type_, count)})

    def formula(self, index, limit, unit=1.0):
        """An initialiser that gives multiples of `unit` below `limit` of them."""
        name = "By_" + "".join(filter(str.isalnum, index))
        parameters = {"step": "uint32_t", "limit": "uint32_t", "unit": "scalar"}
        code = f"value = (scalar)(({index}) * step % limit) * unit;"
        definition = self.snippet("var_init", name, parameters, "init", code)
        return Call(definition, {"step": self.pick([1, 7, 11]), "limit": limit, "unit": unit})

    def first_values(self, type_, mode, count, index):
        """`count` is None where no list can be given."""
        if mode == SHARED:
            return self.numbers(type_, self.batch) if self.batch > 1 else self.number(type_)
        if count and count * self.batch < 2000 and self.chance(0.4):
            each = self.batch if mode != "READ_ONLY" and self.chance(0.7) else 1
            return self.numbers(type_, count * each)
        if index and self.chance(0.7):
            if self.beyond_genn(0.1):
                return Call("Binomial", {"n": 5, "p": 0.5})
            return self.formula(index, 13, 0.25 if type_ in REAL_TYPES else 1.0)
        return self.number(type_)

    def add_neuron_variable(self, draft, kind, size_of, type_=None, mode=None, name=None):
        type_, mode = type_ or self.pick(TYPES), mode or self.pick([*MODES, SHARED])

        def bind(group):
            can_list = not self.for_genn or self.delays == [0]  # GeNN wants a value for each slot
            return self.first_values(type_, mode, size_of(group) if can_list else None, "id")

        return draft.add(kind, type_, bind, mode, name)

    def add_reference(self, draft, kind, population_of, group):
        """To a neuron's variable, which every population with the same model has."""
        target = self.pick(population_of(group).call.callee.of_kind("var"))
        return draft.add(
            kind, target.type, lambda g: f"{population_of(g).name}.{target.name}", "READ_ONLY"
        )

    def publish(self, prefix, call, kind, over):
        """Saves the variables of this kind, and offers them to updates."""
        for member in call.callee.of_kind(kind):
            path = f"{prefix}.{member.name}"
            self.network.saves.append(path)
            variable = Variable(
                path, member.type, member.mode != "READ_ONLY", member.mode != SHARED
            )
            self.variables.setdefault(over, []).append(variable)

    def add_group(self, group, call):
        self.network.groups.append(group)
        self.dynamic += [
            (f"{group.name}.{member.name}", member.type)
            for member in call.callee.of_kind("param")
            if getattr(call.arguments[member.name], "callee", None) == "dynamic"
        ]

    def new_name(self, letter):
        return f"{letter}{len(self.network.groups)}"

    def clock(self):
        """Code that reads none of these can have schedules of its own."""
        names = [readable("(scalar)t", "scalar", True), readable("batch", is_uniform=True)]
        return [name for name in names if self.chance(0.5)]

    def neuron_names(self):
        return [readable("id"), *self.clock()]

    def neuron_model(self):
        draft = self.draft("neuron_model", ("dynamic", "per_batch", "per_neuron"))
        self.add_neuron_variable(draft, "var", lambda g: g.size, "uint32_t", "READ_WRITE", "trace")
        for _ in range(self.pick([1, 1, 2, 3])):
            self.add_neuron_variable(draft, "var", lambda g: g.size)
        inputs = ["Isyn"]
        if self.chance(0.3):
            start = self.number("scalar")
            inputs.append(draft.add("input", "scalar", lambda _: start).name)
        names = draft.names("var") + self.neuron_names()
        if self.delays == [0] or not self.for_genn:
            names.append(bounded("st", "timepoint"))
        heard = "".join(f"trace = trace * 31u + id + (uint32_t)(int)({x} * 4);\n" for x in inputs)
        model = draft.definition
        model.code.append(("sim", self.code(names) + heard))
        odds = self.pick([2, 3, 5, 7, 23])
        model.settings["threshold_condition"] = f"trace * 2654435761u / 65536u % {odds}u == 0"
        if self.chance(0.15):
            model.settings["auto_refractory"] = "true"
        if self.chance(0.5):
            model.code.append(("reset", self.code(names)))
        return draft

    def add_population(self, draft):
        size = self.pick(LARGE_SIZES if self.chance(0.04) else SIZES)
        while size * self.batch > MOST_NEURONS:
            size //= 2
        if self.network.groups and self.chance(0.2):
            size = self.network.groups[0].size
        group = Group("population", self.new_name("P"), size=size)
        group.call = draft.call(group)
        self.add_group(group, group.call)
        self.publish(group.name, group.call, "var", group.name)
        if self.chance(0.7):
            self.network.records.append((f"{group.name}.spikes", {}))
        if self.beyond_genn(0.25):
            how = {"every": self.pick([1, 2, 5])}
            if self.chance(0.5):
                how["neurons"] = self.random.choices(range(size), k=3)
            self.network.records.append((f"{group.name}.trace", how))

    def input_of(self, population):
        return self.pick(["Isyn", *(m.name for m in population.call.callee.of_kind("input"))])

    def injector(self, kind, group):
        """A current source or a postsynaptic model, with all its members."""
        draft = self.draft(kind, ("per_batch", "per_neuron"))
        if self.chance(0.6):
            self.add_neuron_variable(draft, "var", lambda g: g.target.size)
        # PyGeNN cannot declare a current source's references.
        if self.chance(0.4) and not (self.for_genn and group.kind == "current_source"):
            self.add_reference(draft, "ref", lambda g: g.target, group)
        names = draft.names("var", "ref") + self.neuron_names()
        code = self.code(names, [lambda scope: f"injectCurrent({self.amount(scope)});"])
        return draft, code.replace(" table[", " own_table[")

    def add_current_source(self, target):
        group = Group("current_source", self.new_name("C"), target=target)
        draft, code = self.injector("current_source_model", group)
        draft.definition.code.append(("injection", code))
        group.call = draft.call(group)
        group.settings["target_var"] = self.input_of(target)
        self.add_group(group, group.call)
        self.publish(group.name, group.call, "var", target.name)
