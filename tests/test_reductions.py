"""Random reductions against a plain loop in long double, with every strategy and thread count.

A scene is a population or a synapse group, with updates over it. A model holds one scene of each
kind. Each result is checked against the saved values of its operands, so errors do not compound.
"""

import itertools
import re
from dataclasses import dataclass, field

import numpy as np
import pytest

from harness import assert_same_results, saves

REALS = {"float": np.float32, "double": np.float64}
INTEGERS = {
    f"{name}_t": np.dtype(name).type
    for name in ("int8", "uint8", "int16", "int32", "uint32", "int64", "uint64")
}
TYPES = REALS | INTEGERS
# By bytes: as many low bits as keep a signed sum from overflowing. Narrow sums may wrap.
MASKS = {1: 2**4 - 1, 2: 2**11 - 1, 4: 2**9 - 1, 8: 2**40 - 1}
OPERATORS = {"SUM": np.add, "MAX": np.maximum, "MIN": np.minimum}

# Every update runs more than once and scales by t, so that a stale result shows.
SCHEDULE = "step(1); update(explicit); step(3); update(explicit);"
LAST_TIME = 4

PREAMBLE = """
// Leaves column 0 and every third row empty.
sparse_connectivity Comb {
    param int gap;
    row_build {
        if (id_pre % 3 != 1)
            for (unsigned int j = 1 + id_pre % gap; j < num_post; j += gap) addSynapse(j);
    }
}
"""


@dataclass
class Axis:
    """A length, and the place along it of each of a scene's elements."""

    length: int
    places: np.ndarray


@dataclass(eq=False)
class Value:
    """Something that an update's code can read, and for a result, how it came about."""

    name: str
    type: str
    axis: Axis
    is_batched: bool
    owner: str = ""  # none for a built-in index
    member: str = "ref"  # how another update refers to it
    operator: str = ""  # none for a plain assignment
    operands: list = field(default_factory=list)
    guard: "Value | None" = None
    batches: int = 1  # the instances that its update runs over

    @property
    def path(self):
        return f"{self.owner}.{self.name}"


@dataclass
class Holder:
    """A group that can be given variables along `axis`."""

    name: str
    member: str
    axis: Axis
    is_population: bool = True
    declarations: list = field(default_factory=list)


class Scene:
    """A subclass sets `elements`, `holders`, `indices` and `own_modes`."""

    def __init__(self, name, model):
        self.name, self.model, self.rng = name, model, model.rng
        self.serials = itertools.count()
        self.inputs, self.results = [], []

    def pick(self, choices):
        return choices[self.rng.integers(len(choices))]

    def chance(self, probability):
        return self.rng.random() < probability

    def size(self, most):
        """Spread evenly over the magnitudes, and often at the edge of a vector, warp or tile."""
        size = 2 ** self.rng.uniform(0, np.log2(most))
        if self.chance(0.4):
            size = 2 ** int(np.log2(size)) + self.pick([-1, 0, 1])
        return max(1, int(size))

    @property
    def no_axis(self):
        return Axis(1, np.zeros_like(self.elements.places))

    def add_variable(self, holder, type_name, is_batched, axis):
        """Declares a variable in `holder`, filled with noise that may be all of one sign."""
        name = f"v{next(self.serials)}"
        value = Value(name, type_name, axis, is_batched, holder.name, holder.member)
        shape = (self.model.batch_size if is_batched else 1) * axis.length
        if type_name in REALS:
            noise = self.rng.normal(self.pick([-8, 0, 8]), 1, shape)
        else:
            noise = self.rng.integers(-(2**62), 2**62, shape)
        np.save(self.model.folder / f"{value.path}.npy", noise.astype(TYPES[type_name]))
        mode = "_DUPLICATE" if axis is holder.axis else "_SHARED_NEURON"
        holder.declarations.append(
            f'var {type_name} {name} : READ_ONLY{mode * is_batched} = file("{value.path}.npy");'
        )
        return value

    def draw_updates(self, group):
        """The text of one to three updates, with at most four passes in all."""
        for holder, is_batched, types in itertools.product(
            self.holders, (True, False), (REALS, INTEGERS)
        ):
            type_name = self.pick(list(types))
            self.inputs.append(self.add_variable(holder, type_name, is_batched, holder.axis))
        pass_counts = self.pick([(1,), (3,), (1, 1, 1), (2, 1), (1, 2), (2, 2)])
        return "".join(Update(self).draw(passes, group) for passes in pass_counts)

    def text(self, group):
        updates = self.draw_updates(group)
        populations = (
            f"neuron_model {h.name}Model {{ {' '.join(h.declarations)} }}\n"
            f"population {h.name} : {h.axis.length} of {h.name}Model();\n"
            for h in self.holders
            if h.is_population
        )
        return "".join(populations) + updates

    def saved_names(self):
        return [value.path for value in self.inputs + self.results]

    def at_every_point(self, run, value, batches):
        """A value at each [batch instance][element]."""
        stored = run[value.path] if value.owner else np.arange(value.axis.length)
        rows = stored.reshape(batches if value.is_batched else 1, value.axis.length)
        return np.broadcast_to(rows[:, value.axis.places], (batches, len(value.axis.places)))

    def contributions(self, run, result):
        dtype, batches = TYPES[result.type], result.batches
        a, b = (self.at_every_point(run, x, batches).astype(dtype) for x in result.operands)
        if result.type in INTEGERS:
            a, b = a & MASKS[a.itemsize], b & MASKS[b.itemsize]
        return (a - b) * dtype(LAST_TIME)

    def check_result(self, run, result):
        terms, batches = self.contributions(run, result), result.batches
        rows = np.arange(batches)[:, None] * result.is_batched
        targets = rows * result.axis.length + result.axis.places
        if result.guard:
            is_taken = self.at_every_point(run, result.guard, batches) > 0
            terms, targets = terms[is_taken], targets[is_taken]

        is_real = result.type in REALS
        limits = (np.finfo if is_real else np.iinfo)(terms.dtype)
        operator = result.operator or "SUM"
        identity = {"SUM": 0, "MAX": limits.min, "MIN": limits.max}[operator]
        count = (batches if result.is_batched else 1) * result.axis.length
        expected = np.full(count, identity, np.longdouble if is_real else terms.dtype)
        OPERATORS[operator].at(expected, targets, terms)

        actual = run[result.path].ravel()
        assert actual.dtype == terms.dtype, result.path
        if is_real and result.operator == "SUM":
            allowed = 64 * limits.eps * np.bincount(targets.ravel(), abs(terms.ravel()), count)
            expected = np.where(abs(actual - expected) <= allowed, actual, expected)
        np.testing.assert_array_equal(actual, expected, err_msg=result.path)


class Neurons(Scene):
    def __init__(self, name, model):
        super().__init__(name, model)
        size = self.size(model.most_elements)
        self.elements = Axis(size, np.arange(size))
        self.holders = [Holder(name, "ref", self.elements)]
        self.indices = [Value("id", "uint32_t", self.elements, False)]
        self.own_modes = {"NEURON": self.no_axis, "BATCH": self.elements, "ALL": self.no_axis}


class Synapses(Scene):
    """`wire` gives the sizes, the connectivity and the synapses' pre, post and kernel indices."""

    def __init__(self, name, model, matrix, wire):
        super().__init__(name, model)
        self.matrix = matrix
        self.connectivity, self.pre, self.post, kernel = wire(self)
        self.elements = Axis(len(self.pre.places), np.arange(len(self.pre.places)))
        self.holders = [
            Holder(f"{name}Pre", "pre_ref", self.pre),
            Holder(f"{name}Post", "post_ref", self.post),
        ]
        self.indices = [
            Value("id_pre", "uint32_t", self.pre, False),
            Value("id_post", "uint32_t", self.post, False),
        ]
        self.own_modes = {"TO_PRE": self.pre, "TO_POST": self.post, "ALL": self.no_axis}
        if kernel:
            self.own_modes["TO_KERNEL"] = kernel
        stores_synapses = matrix in ("DENSE", "SPARSE")
        if stores_synapses:
            self.own_modes["BATCH"] = self.elements
        self.weights = Holder(name, "ref", self.elements if stores_synapses else kernel, False)
        if self.weights.axis:
            self.holders.append(self.weights)

    def text(self, group):
        rest = super().text(group)
        connectivity = f"connectivity = {self.connectivity};" if self.connectivity else ""
        return (
            f"weight_update_model {self.name}Rule {{ {' '.join(self.weights.declarations)} }}\n"
            f"synapses {self.name} : {self.name}Pre -> {self.name}Post {{\n"
            f"    matrix = {self.matrix}; weight_update = {self.name}Rule(); {connectivity}\n}}\n"
        ) + rest

    def sides(self, least=1):
        pre = max(least, self.size(self.model.most_elements // 8))
        post = max(least, self.size(max(2, self.model.most_elements // pre)))
        return (pre, post) if self.chance(0.5) else (post, pre)

    def dense(self):
        pre, post = self.sides()
        rows, columns = np.indices((pre, post)).reshape(2, -1)
        return "", Axis(pre, rows), Axis(post, columns), None

    def edges(self):
        """Unsorted, with repeats, among only some of the rows and columns."""
        sizes = self.sides(least=2)
        count = self.size(self.model.most_elements)
        ends = [self.rng.choice(self.rng.integers(n, size=n - 1), count) for n in sizes]
        for side, indices in zip(("pre", "post"), ends, strict=True):
            np.save(self.model.folder / f"{self.name}.{side}.npy", indices)
        call = f'edges(pre = file("{self.name}.pre.npy"), post = file("{self.name}.post.npy"))'
        return call, *map(Axis, sizes, ends), None

    def comb(self):
        pre, post = self.sides(least=2)
        gap = self.size(8)
        pairs = [(i, j) for i in range(pre) if i % 3 != 1 for j in range(1 + i % gap, post, gap)]
        return f"Comb(gap = {gap})", *map(Axis, (pre, post), np.transpose(pairs)), None

    def convolution(self):
        kh, kw, ic, oc = (int(n) for n in self.rng.integers(1, 4, 4))
        oc *= self.pick([1, 6])
        most_pixels = max(4, self.model.most_elements // (kh * kw * ic * oc))
        ih, iw = (k + self.size(most_pixels**0.5) - 1 for k in (kh, kw))
        is_toeplitz = self.matrix == "TOEPLITZ"
        sh, sw = (1 if is_toeplitz else self.pick([1, 2]) for _ in range(2))
        padh, padw = (self.pick([0, k // 2]) for k in (kh, kw))
        oh, ow = (ih + 2 * padh - kh) // sh + 1, (iw + 2 * padw - kw) // sw + 1
        sizes = {"kh": kh, "kw": kw, "ih": ih, "iw": iw, "ic": ic, "oh": oh, "ow": ow, "oc": oc}
        if not is_toeplitz:
            sizes |= {"sh": sh, "sw": sw, "padh": padh, "padw": padw}

        row, column, u, v, i, o = np.indices((oh, ow, kh, kw, ic, oc)).reshape(6, -1)
        y, x = row * sh - padh + u, column * sw - padw + v
        pre, post = (y * iw + x) * ic + i, (row * ow + column) * oc + o
        inside = np.flatnonzero((y >= 0) & (y < ih) & (x >= 0) & (x < iw))
        order = inside[np.lexsort((post[inside], pre[inside]))]
        return (
            f"Conv2D({', '.join(f'conv_{name} = {size}' for name, size in sizes.items())})",
            Axis(ih * iw * ic, pre[order]),
            Axis(oh * ow * oc, post[order]),
            Axis(kh * kw * ic * oc, (((u * kw + v) * ic + i) * oc + o)[order]),
        )


class Update:
    """Draws a custom update, and adds its results to the scene."""

    def __init__(self, scene):
        self.scene = scene
        self.name = f"{scene.name}Update{next(scene.serials)}"
        self.is_batched = scene.chance(0.85)
        self.members, self.bindings = {}, []

    def refer(self, value, mode):
        if value.owner and value.name not in self.members:
            self.members[value.name] = f"{value.member} {value.type} {value.name} : {mode};"
            self.bindings.append(f"{value.name} = {value.path}")
        return value.name

    def draw_own_target(self, type_name, operator):
        scene = self.scene
        name = f"v{next(scene.serials)}"
        if "BATCH" in scene.own_modes and scene.chance(0.2):
            self.members[name] = f"var {type_name} {name} = 7;"
            return Value(name, type_name, scene.elements, self.is_batched, self.name)
        kind, axis = scene.pick(list(scene.own_modes.items()))
        self.members[name] = f"var {type_name} {name} : REDUCE_{kind}_{operator};"
        is_batched = self.is_batched and kind not in ("BATCH", "ALL")
        member = {"TO_PRE": "pre_ref", "TO_POST": "post_ref"}.get(kind, "ref")
        return Value(name, type_name, axis, is_batched, self.name, member, operator)

    def draw_referred_target(self, type_name, operator):
        scene = self.scene
        holder = scene.pick(scene.holders)
        is_batched = self.is_batched and scene.chance(0.6)
        is_shared = is_batched and holder.is_population and scene.chance(0.4)
        axis = scene.no_axis if is_shared else holder.axis
        target = scene.add_variable(holder, type_name, is_batched, axis)
        target.operator = operator
        self.refer(target, f"REDUCE_{operator}")
        return target

    def draw_operand(self, values, type_name):
        """One of `values` that is of the same kind of type, and adds no batch axis; or None."""
        fitting = [
            value
            for value in values
            if (value.type in REALS) == (type_name in REALS) and value.is_batched <= self.is_batched
        ]
        return self.scene.pick(fitting) if fitting else None

    def draw_assignment(self, earlier):
        scene = self.scene
        type_name = scene.pick(list(REALS if scene.chance(0.65) else INTEGERS))
        draw_target = self.draw_own_target if scene.chance(0.65) else self.draw_referred_target
        target = draw_target(type_name, scene.pick(["SUM", "SUM", "MAX", "MIN"]))
        target.batches = scene.model.batch_size if self.is_batched else 1

        first = self.draw_operand(scene.inputs, type_name)
        others = [value for value in scene.inputs if value is not first]
        second = self.draw_operand(earlier, type_name) or self.draw_operand(others, type_name)
        target.operands = [
            first,
            second if second and scene.chance(0.8) else scene.pick(scene.indices),
        ]
        a, b = (f"({type_name}){self.refer(value, 'READ_ONLY')}" for value in target.operands)
        if type_name in INTEGERS:
            a, b = (f"({x} & {MASKS[np.dtype(TYPES[type_name]).itemsize]})" for x in (a, b))
        code = f"{target.name} = ({a} - {b}) * ({type_name})t;"

        if target.operator and scene.chance(0.2):
            target.guard = self.draw_operand(scene.inputs, scene.pick(list(TYPES)))
            code = f"if ({self.refer(target.guard, 'READ_ONLY')} > 0) {code}"
        return target, code

    def draw_pass(self):
        # A guarded extreme may be the type's limit, which would overflow as an operand.
        earlier = [x for x in self.scene.results if not x.guard or x.operator == "SUM"]
        drawn = [self.draw_assignment(earlier) for _ in range(self.scene.pick([1, 1, 2, 3]))]
        self.scene.results += [target for target, _ in drawn]
        return f"update {{ {' '.join(code for _, code in drawn)} }}"

    def draw(self, pass_count, group):
        scene = self.scene
        # The references decide whether the update runs over the batch.
        anchor = scene.pick([x for x in scene.inputs if x.is_batched == self.is_batched])
        self.refer(anchor, "READ_ONLY")
        lines = [self.draw_pass() for _ in range(pass_count)]
        body = "".join(f"    {line}\n" for line in [*self.members.values(), *lines])
        over = "" if anchor.axis is scene.elements and scene.chance(0.5) else f"-> {scene.name} "
        return (
            f"custom_update_model {self.name}Model {{\n{body}}}\n"
            f"custom_update {self.name} : {self.name}Model({', '.join(self.bindings)})\n"
            f"    {over}in {group};\n"
        )


WIRINGS = {
    "Dense": ("DENSE", Synapses.dense),
    "Edges": ("SPARSE", Synapses.edges),
    "Bitmask": ("BITMASK", Synapses.comb),
    "Procedural": ("PROCEDURAL", Synapses.comb),
    "SparseKernel": ("SPARSE", Synapses.convolution),
    "ProceduralKernel": ("PROCEDURAL_KERNELG", Synapses.convolution),
    "Toeplitz": ("TOEPLITZ", Synapses.convolution),
}
BATCH_SIZES = [3, 1, 40, 2, 16, 300, 7]


class Model:
    """Draws a model, and writes its data to gennc's folder."""

    def __init__(self, gennc, seed, backend):
        self.gennc, self.folder, self.backend = gennc, gennc.folder, backend
        self.rng = np.random.default_rng(seed)
        self.batch_size = BATCH_SIZES[seed % len(BATCH_SIZES)]
        self.most_elements = (20_000 if backend else 200_000) // self.batch_size
        self.scenes = [Neurons(f"Neurons{i}", self) for i in range(3)]
        self.scenes += [Synapses(name, self, *wiring) for name, wiring in WIRINGS.items()]
        groups = self.rng.permutation(np.resize(["explicit", "after_step"], len(self.scenes)))
        declarations = "".join(x.text(group) for x, group in zip(self.scenes, groups, strict=True))
        names = [name for scene in self.scenes for name in scene.saved_names()]
        self.source = (
            f"model drawn {{ dt = 1.0; batch_size = {self.batch_size}; }}\n"
            f"{PREAMBLE}{declarations}run {{ {SCHEDULE} {saves(*names)}}}\n"
        )

    def options(self, strategies):
        return [*self.backend, *(f"--strategy={strategy}" for strategy in strategies)]

    def obeys(self, strategies):
        return set(strategies) <= self.gennc.strategies(self.source, *self.options(strategies))

    def check(self, strategies=()):
        options = self.options(strategies)
        run = self.gennc.run(self.source, *options, "--threads=1")
        for scene in self.scenes:
            for result in scene.results:
                scene.check_result(run, result)
        for threads in () if self.backend else (2, 3):
            assert_same_results(self.gennc.run(self.source, *options, f"--threads={threads}"), run)


def every_strategy(gennc):
    complaint = gennc("check", "model.gdl", "--strategy=x", status=2).stderr
    decisions = re.findall(r"^ +(\w+)=([\w|]+)$", complaint, re.MULTILINE)
    return [f"{decision}={name}" for decision, names in decisions for name in names.split("|")]


@pytest.mark.parametrize("seed", range(3))
def test_chosen_strategies(gennc, backend, seed):
    Model(gennc, seed, backend).check()


def test_forced_strategies(gennc, backend):
    """Each model takes as many untried strategies as can hold together, until none applies."""
    untried = every_strategy(gennc)
    for seed in itertools.count(3):
        model, forced = Model(gennc, seed, backend), []
        for strategy in untried:
            is_open = all(x.split("=")[0] != strategy.split("=")[0] for x in forced)
            if is_open and model.obeys([*forced, strategy]):
                forced.append(strategy)
        if not forced:
            break
        print(f"seed {seed} with", *forced)
        model.check(forced)
        untried = [strategy for strategy in untried if strategy not in forced]
    assert untried != every_strategy(gennc)
