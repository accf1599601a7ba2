"""Random synapse groups: every kind of matrix, block of code and delay."""

from networks import Call, Group
from random_code import bounded, readable
from random_groups import MODES, TYPES, GroupMaker
from random_models import Scope

STORED = ("DENSE", "SPARSE")
KERNELS = ("PROCEDURAL_KERNELG", "TOEPLITZ")
MADE = ("PROCEDURAL", "PROCEDURAL_KERNELG")
IN_GENN = ["DENSE"] * 3 + ["SPARSE"] * 6 + ["BITMASK", "TOEPLITZ", "DENSE_PROCEDURALG"]
# In all batch instances. The executor is slow, and gives every spike a warp.
MOST_SOURCES, MOST_PAIRS = 1100, 60_000
TAPS = 5
STRIPE = """for (uint32_t i = {own} % gap; i < {count}; i += gap)
    if (({own} + 3 * i) % 7 != 0 && {own} % 5 != 4) addSynapse(i{entry});"""
DIAGONAL = f"""for_each_synapse {{
    const int post = (int)id_pre + (int)id_diag * (int)gap - 2;
    if (post >= 0 && post < (int)num_post) addSynapse(post, {TAPS - 1} - id_diag);
}}"""


def neurons_at(side):
    return lambda group: group.source if side == "pre" else group.target


def delay_at(side, group):
    return group.settings["axonal_delay_steps" if side == "pre" else "back_prop_delay_steps"]


def listed_synapses(group):
    """How many values a list for one of its variables has, or None if no list can be given."""
    matrix, connectivity = group.settings["matrix"], group.settings.get("connectivity")
    if matrix in KERNELS:
        return None if connectivity.name == "Conv2D" else TAPS
    if matrix == "SPARSE" and connectivity.name == "edges":
        return len(connectivity.arguments["pre"])
    return group.source.size * group.target.size if matrix == "DENSE" else None


class SynapseMaker(GroupMaker):
    def striped(self, name, block, code, **settings):
        kind = "toeplitz_connectivity" if block == "diagonal_build" else "sparse_connectivity"
        definition = self.snippet(kind, name, {"gap": "uint32_t"}, block, code, **settings)
        return Call(definition, {"gap": self.pick([1, 2, 3, 9])})

    def edges(self, group, may_repeat):
        pairs = [
            (self.random.randrange(group.source.size), self.random.randrange(group.target.size))
            for _ in range(self.pick([1, 7, 60, 300]))
        ]
        pre, post = zip(*(pairs if may_repeat else dict.fromkeys(pairs)), strict=True)
        return Call("edges", {"pre": list(pre), "post": list(post)})

    def image(self, neurons):
        """A height, a width and a number of channels."""
        lengths = []
        for _ in range(2):
            lengths.append(self.pick([n for n in range(1, 66) if neurons % n == 0]))
            neurons //= lengths[-1]
        return [neurons, *reversed(lengths)]

    def convolution(self, group):
        names = ["kh", "kw", "ih", "iw", "ic", "oh", "ow", "oc"]
        lengths = [self.pick([1, 2, 3]), self.pick([1, 2, 3])]
        lengths += self.image(group.source.size) + self.image(group.target.size)
        if group.settings["matrix"] != "TOEPLITZ":
            names += ["sh", "sw", "padh", "padw"]
            lengths += [self.pick([1, 2]), self.pick([1, 2]), self.pick([0, 1]), self.pick([0, 1])]
        return Call("Conv2D", {f"conv_{name}": n for name, n in zip(names, lengths, strict=True)})

    def connectivity(self, group):
        matrix = group.settings["matrix"]
        along_row = {"own": "id_pre", "count": "num_post"}
        if matrix in KERNELS and self.beyond_genn(0.6):
            return self.convolution(group)
        if matrix == "TOEPLITZ":
            bounds = {"kernel_size": [TAPS], "max_row_length": TAPS}
            return self.striped("Line", "diagonal_build", DIAGONAL, **bounds)
        if matrix == "PROCEDURAL_KERNELG":
            code = STRIPE.format(**along_row, entry=f", (id_pre + i) % {TAPS}")
            return self.striped("Taps", "row_build", code, kernel_size=[TAPS])
        choices = [lambda: self.striped("Rows", "row_build", STRIPE.format(**along_row, entry=""))]
        if group.source.size == group.target.size:
            choices.append(lambda: Call("OneToOne"))
        if not self.for_genn:
            choices += [
                lambda: Call("FixedProbability", {"prob": self.pick([0.02, 0.1, 0.5])}),
                lambda: Call("FixedNumberPostWithReplacement", {"num": self.pick([1, 5, 20])}),
                lambda: Call("FixedNumberTotalWithReplacement", {"num": self.pick([3, 500])}),
            ]
        if matrix == "SPARSE" or (matrix == "BITMASK" and not self.for_genn):
            column = STRIPE.format(own="id_post", count="num_pre", entry="")
            choices += [
                lambda: self.edges(group, may_repeat=not self.for_genn),
                lambda: self.striped("Columns", "col_build", column),
            ]
        return self.one_of(*choices)

    def add_synapse_variable(self, draft, matrix, type_, mode, name=None):
        index = "id_kernel" if matrix in KERNELS else "id_pre * 3 + id_post"

        def bind(group):
            if self.for_genn and matrix in KERNELS:  # it runs no initialiser for a Toeplitz kernel
                return self.numbers(type_, TAPS)
            return self.first_values(type_, mode, listed_synapses(group), index)

        return draft.add("var", type_, bind, mode, name)

    def add_weights(self, draft, group, is_static):
        """The weight `g`, and perhaps a dendritic delay `d` and other variables."""
        matrix = group.settings["matrix"]
        if matrix == "BITMASK" or self.chance(0.15):
            draft.add("param", "scalar", lambda _: self.number("scalar"), name="g")
            return
        can_change = matrix in STORED or (matrix in KERNELS and not self.for_genn)
        modes = MODES if can_change and not is_static else ["READ_ONLY"]
        self.add_synapse_variable(draft, matrix, "scalar", self.pick(modes), "g")
        for _ in range(0 if is_static else self.pick([0, 1, 1, 2])):
            self.add_synapse_variable(draft, matrix, self.pick(TYPES), self.pick(modes))
        slots = group.settings.get("max_dendritic_delay_timesteps")
        if slots and matrix not in KERNELS:
            index = "id_pre + id_post * 5"
            draft.add("var", "uint8_t", lambda _: self.formula(index, slots), "READ_ONLY", "d")

    def synapse_blocks(self, group):
        matrix = group.settings["matrix"]
        chances = {"pre_spike_syn": 0.8, "pre_event_syn": 0.2}
        if matrix in STORED or not (self.for_genn or matrix in MADE):
            chances["synapse_dynamics"] = 0.25
        if matrix in STORED or (matrix == "DENSE_PROCEDURALG" and not self.for_genn):
            chances |= {"post_spike_syn": 0.4, "post_event_syn": 0.15}
        blocks = [block for block, odds in chances.items() if self.chance(odds)]
        if self.for_genn and ("post_spike_syn" in blocks or group.source is group.target):
            blocks = [block for block in blocks if block != "post_event_syn"]
        return blocks or ["pre_spike_syn"]

    def add_side(self, draft, group, side, blocks):
        """Gives one side its members and neuron code. Returns the names that synapses see of it."""
        neurons, model = neurons_at(side), draft.definition
        has_events = f"{side}_event_syn" in blocks
        if self.chance(0.4):
            self.add_reference(draft, f"{side}_ref", neurons, group)
        own = [f"{side}_dynamics", f"{side}_spike"]
        if self.for_genn and delay_at(side, group):
            own = [] if has_events else [self.pick(own)]
        if own and self.chance(0.4):
            mode = "READ_WRITE" if self.for_genn or self.chance(0.7) else None
            self.add_neuron_variable(draft, f"{side}_var", lambda g: neurons(g).size, mode=mode)
        kinds = (f"{side}_var", f"{side}_ref")
        names = draft.names(*kinds) + self.neuron_names()
        if model.of_kind(f"{side}_var"):
            chosen = self.random.sample(own, self.random.randint(1, len(own)))
            model.code += [(block, self.code(names)) for block in chosen]
        if has_events:
            scope = Scope((*names, readable("(int)(t * 2)", "int")))
            model.settings[f"{side}_event_threshold_condition"] = self.sometimes(scope)
        times = ["st"] * (f"{side}_spike_syn" in blocks or not self.for_genn) + ["set"] * has_events
        if not self.for_genn or self.delays == [0]:
            times += [f"prev_{time}" for time in times]
        seen = [bounded(f"{time}_{side}", "timepoint") for time in times if self.chance(0.25)]
        slots = group.settings.get("max_dendritic_delay_timesteps")
        for member in model.of_kind(*kinds):
            is_indexed = side == "post" and slots and self.chance(0.3)
            is_indexed = is_indexed and not (self.for_genn and member.kind == "post_var")
            index = self.pick([slots, f"id_pre % {slots}u"]) if is_indexed else None
            seen.append(readable(f"{member.name}[{index}]" if index else member.name, member.type))
        return seen

    def deliveries(self, draft, group, block):
        """The outputs of a block of synapse code."""
        slots = group.settings.get("max_dendritic_delay_timesteps")

        def weight(scope):
            return "g" if self.chance(0.5) else self.amount(scope)

        def delay(scope):
            return "d" if "d" in draft.binders and self.chance(0.6) else self.whole(scope, slots)

        outputs = []
        if not block.startswith("post") and self.chance(0.85):
            outputs.append(
                (lambda scope: f"addToPostDelay({weight(scope)}, {delay(scope)});")
                if slots and self.chance(0.8)
                else lambda scope: f"addToPost({weight(scope)});"
            )
        if not outputs or self.chance(0.2):
            outputs.append(lambda scope: f"addToPre({weight(scope)});")
        if group.settings["matrix"] in KERNELS:
            outputs += [
                lambda scope, name=name: f"atomic_add_{name.text}({self.amount(scope, name.type)});"
                for name in draft.names("var")
                if name.is_writable and name.text != "g" and name.type in ("scalar", "int")
            ]
        return outputs

    def static_model(self, group):
        """The usual synapse, which has the most strategies."""
        draft = self.draft("weight_update_model", varying=())
        self.add_weights(draft, group, is_static=True)
        code = "addToPostDelay(g, d);\n" if "d" in draft.binders else "addToPost(g);\n"
        draft.definition.code.append(("pre_spike_syn", code))
        return draft

    def plastic_model(self, group, postsynaptic):
        matrix = group.settings["matrix"]
        draft = self.draft("weight_update_model")
        self.add_weights(draft, group, is_static=False)
        blocks = self.synapse_blocks(group)
        names = [readable("id_pre"), readable("id_post"), *self.clock()]
        for side in ("pre", "post"):
            names += self.add_side(draft, group, side, blocks)
        for target in postsynaptic.definition.of_kind("var"):
            reference = draft.add(
                "psm_ref", target.type, lambda g, m=target: f"{g.name}.psm.{m.name}", "READ_ONLY"
            )
            names.append(readable(reference.name, target.type))
        if matrix == "DENSE" or (matrix in ("SPARSE", "PROCEDURAL") and self.beyond_genn(0.5)):
            names.append(readable("id_syn"))
        names += draft.names("var", writable=matrix in STORED)
        self.may_draw = not self.for_genn and matrix != "BITMASK"
        for block in blocks:
            code = self.code(names, self.deliveries(draft, group, block))
            draft.definition.code.append((block, code))
        self.may_draw = not self.for_genn
        return draft

    def tracing_model(self, group):
        """Dynamics that feed nothing, like eligibility traces."""
        draft = self.static_model(group)
        for _ in range(self.pick([1, 2, 3])):
            self.add_synapse_variable(draft, "DENSE", self.pick(TYPES), "READ_WRITE")
        names = [readable("id_pre"), readable("id_post"), *self.clock()]
        for side in ("pre", "post"):
            names += self.add_side(draft, group, side, blocks=[])
        draft.definition.code.append(("synapse_dynamics", self.code(names + draft.names("var"))))
        return draft

    def postsynaptic_model(self, group):
        if self.chance(0.75):  # linear, so that like groups can share an accumulator
            draft, code = self.draft("postsynaptic_model", varying=()), "injectCurrent(inSyn);\n"
            decay = self.pick(["inSyn = 0;", "inSyn = 0;", "inSyn *= -1;"])
        else:
            draft, code = self.injector("postsynaptic_model", group)
            code += "injectCurrent(inSyn);\n"
            decay = "inSyn = rint(inSyn * 2) / 4;"
        draft.definition.code.append(("sim", code + decay + "\n"))
        return draft

    def wire(self, source, target, settings):
        group = Group("synapses", self.new_name("S"), source=source, target=target)
        group.settings = settings | {"post_target_var": self.input_of(target)}
        if not settings["matrix"].startswith("DENSE"):
            group.settings["connectivity"] = self.connectivity(group)
        return group

    def finish_synapses(self, group, weights, postsynaptic):
        call = group.settings["weight_update"] = weights.call(group)
        group.settings["postsynaptic"] = postsynaptic.call(group)
        self.add_group(group, call)
        if group.settings["matrix"] in STORED + KERNELS:
            self.publish(group.name, call, "var", group.name)
        self.publish(group.name, call, "pre_var", None if self.for_genn else group.source.name)
        self.publish(group.name, call, "post_var", None if self.for_genn else group.target.name)
        self.publish(f"{group.name}.psm", group.settings["postsynaptic"], "var", group.target.name)
        if group.settings["matrix"] == "SPARSE":
            self.network.saves += [f"{group.name}.pre", f"{group.name}.post"]
        for side in ("pre", "post"):
            if f"{side}_event_threshold_condition" in call.callee.settings and self.chance(0.5):
                self.network.records.append((f"{group.name}.{side}_events", {}))

    def can_join(self, source, target):
        sources = source.size * self.batch
        return sources <= MOST_SOURCES and sources * target.size <= MOST_PAIRS

    def add_synapses(self, source, target):
        """Adds a group, and often others with its models, which may share its kernels and rows."""
        settings = {
            "matrix": self.pick(IN_GENN if self.for_genn else [*IN_GENN, *MADE, "TOEPLITZ"]),
            "axonal_delay_steps": self.pick(self.delays),
            "back_prop_delay_steps": self.pick(self.delays + [0] * (not self.for_genn)),
            "pre_target_var": self.input_of(source),
        }
        is_typical = self.theme != "mixed" and self.chance(0.8)
        if is_typical:
            settings["matrix"] = "SPARSE" if self.theme == "static" else "DENSE"
        if self.chance(0.6 if self.theme == "static" else 0.35) and not (
            self.for_genn and self.delays == [0]
        ):
            settings["max_dendritic_delay_timesteps"] = self.pick([1, 2, 3, 4, 7])
        group = self.wire(source, target, settings)
        postsynaptic = self.postsynaptic_model(group)
        is_static = self.theme == "static" or self.chance(0.25)
        if is_typical and self.theme == "traces":
            weights = self.tracing_model(group)
        else:
            weights = (
                self.static_model(group) if is_static else self.plastic_model(group, postsynaptic)
            )
        self.finish_synapses(group, weights, postsynaptic)
        for other in self.network.of_kind("population"):
            is_like = other.call.callee is target.call.callee and self.can_join(source, other)
            if self.for_genn and other is source:
                continue  # it may have postsynaptic events
            if is_like and self.chance(0.6 if is_static else 0.2):
                self.finish_synapses(self.wire(source, other, settings), weights, postsynaptic)
