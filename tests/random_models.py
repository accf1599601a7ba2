"""Random code blocks whose text means the same in GDL and in C with -fwrapv.

Integers may wrap. Reals go only through correctly rounded operations that cannot be fused, so they
agree bit for bit. Other math functions add to `rough`, and random draws to `noise`; nothing reads
either.
"""

import random
from dataclasses import dataclass, replace

NEURONS = 37  # more than two vectors of any width, and a tail
STEPS = 3
INTEGER_TYPES = ["bool"] + [f"{u}int{bits}_t" for bits in (8, 16, 32, 64) for u in ("", "u")]
REAL_TYPES = ["float", "double", "scalar"]
STATE = {f"v_{type_}": type_ for type_ in INTEGER_TYPES + REAL_TYPES}
SINKS = {"rough": "double", "noise": "uint32_t"}
PARAMETERS = {"flag": "bool", "small": "int8_t", "count": "int", "big": "uint64_t", "gain": "float"}
TABLE = [3, -1, 0, 127, -128, 40000, 7]
LITERALS = ["0", "1", "2", "3", "5", "(-1)", "(-7)", "100", "255", "65535", "2147483647", "7u"]
LITERALS += ["0x80000000", "4294967296", "(-3l)", "0xfffffffffffffff1ul", "true", "false"]
COMPARISONS = ["==", "!=", "<", "<=", ">", ">="]
ROUGH_FUNCTIONS = ["exp", "log", "sin", "cos", "atan", "tanh", "expm1", "exp2", "log1p", "log2"]
ROUGH_FUNCTIONS += ["log10", "cbrt", "erf", "erfc", "sinh", "cosh", "asinh", "tgamma", "lgamma"]
DRAWS = ["gennrand()", "gennrand_poisson(3)", "(gennrand_uniform() < 0.5f)"]
DRAWS += ["gennrand_binomial(id % 5, 0.5f)", "gennrand_poisson(id % 3)"]


@dataclass(frozen=True)
class Name:
    text: str
    type: str
    is_uniform: bool = False  # likely to be the same for all neurons
    is_writable: bool = True

    @property
    def is_real(self):
        return self.type in REAL_TYPES


@dataclass(frozen=True)
class Scope:
    names: tuple
    can_break: bool = False
    can_continue: bool = False

    def only(self, keep):
        return replace(self, names=tuple(filter(keep, self.names)))

    def plus(self, name):
        return replace(self, names=(*self.names, name))

    @property
    def writable(self):
        return [name for name in self.names if name.is_writable]

    @property
    def writable_integers(self):
        return [name for name in self.writable if not name.is_real]


def clamped(real, low=-100):
    return f"fmin(fmax({real}, {low}.0f), 100.0f)"


class Writer:
    """Writes expressions and statements. Each choice is a list of lambdas, to write only one."""

    depths = (1, 2, 2, 3)  # of assigned expressions
    lengths = (1, 2, 2, 3)  # of blocks

    def __init__(self, seed):
        self.random = random.Random(seed)
        self.pick = self.random.choice
        self.locals = 0

    def one_of(self, *writers):
        return self.pick(writers)()

    def leaf(self, scope, is_real):
        names = [name.text for name in scope.names if name.is_real == is_real]
        if names and self.random.random() < 0.75:
            return self.pick(names)
        if is_real:
            return f"({self.pick(REAL_TYPES)}){self.random.randint(-40, 40) / 8}"
        return self.pick(LITERALS)

    def integer(self, scope, depth):
        if depth <= 0:
            return self.leaf(scope, False)

        def sub():
            return self.integer(scope, depth - self.pick([1, 1, 2]))

        def divided(divisor):
            quotient = f"{sub()} {self.pick('/%')} {divisor}"
            return f"({divisor} != 0 && {divisor} != -1 ? {quotient} : {sub()})"

        def looked_up(index):
            table = self.pick(["table", "TABLE"] if "v_" in index else ["table"])
            return f"({index} >= 0 && {index} < {len(TABLE)} ? {table}[{index}] : {sub()})"

        return self.one_of(
            lambda: f"({sub()} {self.pick('+-*&|^')} {sub()})",
            lambda: f"({sub()} {self.pick('+-*')} {sub()} {self.pick('+-*&|^')} {sub()})",
            lambda: f"({sub()} {self.pick(['<<', '>>'])} ({sub()} & 31))",
            lambda: f"({sub()} {self.pick('/%')} {self.pick(['3', '8', '7u', '(-5)', '9l'])})",
            lambda: f"({self.pick('-+~!')}{sub()})",
            lambda: f"({self.pick(INTEGER_TYPES)}){sub()}",
            lambda: self.truncated(scope, depth - 1, self.pick(INTEGER_TYPES), cast=True),
            lambda: self.condition(scope, depth - 1),
            lambda: f"({self.condition(scope, depth - 1)} ? {sub()} : {sub()})",
            lambda: self.extremum(sub),
            lambda: self.bit_function(sub),
            lambda: divided(self.integer(scope, depth - 2)),
            lambda: looked_up(f"({self.integer(scope, depth - 2)} % 11)"),
        )

    def extremum(self, operand):
        return f"{self.pick(['min', 'max'])}({operand()}, {operand()})"

    def bit_function(self, operand):
        return self.pick(["abs((int){})", "abs((long){})", "clz({})"]).format(operand())

    def truncated(self, scope, depth, type_, cast=False):
        """A real that an integer type can hold."""
        real = clamped(self.real(scope, depth), 0 if type_.startswith("u") else -100)
        return f"({type_}){real}" if cast else real

    def real(self, scope, depth):
        if depth <= 0:
            return self.leaf(scope, True)

        def sub():
            return self.real(scope, depth - self.pick([1, 1, 2]))

        def any_number():
            return self.pick([self.real, self.integer])(scope, depth - 1)

        def exact_product():
            return f"(int8_t){self.integer(scope, depth - 1)} * 0.25f"

        rounding = ["floor", "ceil", "trunc", "rint", "round", "nearbyint", "fabs"]
        return self.one_of(
            lambda: f"({sub()} {self.pick('+-')} {any_number()})",
            lambda: f"({any_number()} {self.pick('+-')} {exact_product()})",
            lambda: f"({exact_product()} {self.pick('+-')} {sub()})",
            lambda: f"(-({clamped(sub())} * {clamped(sub())}))",
            lambda: f"({any_number()} / {clamped(sub(), 1)})",
            lambda: f"({self.pick(REAL_TYPES)}){any_number()}",
            lambda: f"({self.condition(scope, depth - 1)} ? {sub()} : {any_number()})",
            lambda: f"{self.pick(rounding)}({sub()})",
            lambda: f"{self.pick(['fmin', 'fmax', 'fdim'])}({sub()}, {sub()})",
            lambda: f"{self.pick(['fmod', 'remainder'])}({sub()}, {clamped(sub(), 1)})",
            lambda: f"copysign(sqrt(fabs({sub()})), {sub()} + 0.0625f)",
            lambda: f"ldexp({clamped(sub())}, {self.integer(scope, depth - 1)} & 3)",
        )

    def condition(self, scope, depth):
        if self.random.random() < 0.35:
            scope = scope.only(lambda name: name.is_uniform)

        def number():
            return self.pick([self.integer, self.integer, self.real])(scope, depth - 1)

        def sub():
            return self.condition(scope, depth - 1)

        simple = [
            lambda: f"({number()} {self.pick(COMPARISONS)} {number()})",
            lambda: f"({self.integer(scope, depth - 1)} & {self.pick('1236')})",
        ]
        compound = [
            lambda: f"({sub()} {self.pick(['&&', '||'])} {sub()})",
            lambda: f"({sub()} || {sub()} && {number()})",
            lambda: f"(!{number()})",
        ]
        return self.one_of(*simple, *(compound if depth > 0 else []))

    def value_for(self, type_, scope, depth):
        if type_ in REAL_TYPES or type_ == "bool":
            return self.pick([self.real, self.integer])(scope, depth)
        if self.random.random() < 0.15:
            return self.truncated(scope, depth - 1, type_)
        return self.integer(scope, depth)

    def assignment(self, target, scope, depth):
        name = target.text
        if target.is_uniform and self.random.random() < 0.7:
            scope = scope.only(lambda other: other.is_uniform)
        writers = [
            lambda: f"{name} = {self.value_for(target.type, scope, depth)}",
            lambda: self.pick(["{}++", "{}--", "++{}", "--{}"]).format(name),
        ]
        if target.is_real:
            return self.one_of(
                *writers,
                lambda: f"{name} {self.pick('+-')}= {self.real(scope, depth)}",
                lambda: f"{name} {self.pick('*/')}= {self.pick(['-1', '1.25f', '(double)0.75'])}",
            )
        return self.one_of(
            *writers,
            lambda: f"{name} {self.pick('+-*^|&+^')}= {self.integer(scope, depth)}",
            lambda: f"{name} {self.pick(['<<', '>>'])}= {self.integer(scope, depth - 1)} & 7",
            lambda: f"{name} {self.pick('/%')}= ({self.integer(scope, depth - 1)} & 15) + 1",
        )

    def effects(self, targets, scope, depth):
        """An integer whose evaluation writes the targets, always between sequence points."""
        if depth <= 0:
            return self.one_of(
                lambda: f"({self.assignment(self.pick(targets), scope, 1)})",
                lambda: self.condition(scope, 1),
            )

        def sub():
            return self.effects(targets, scope, depth - self.pick([1, 2]))

        others = scope.only(lambda name: name not in targets)
        return self.one_of(
            lambda: f"({sub()} {self.pick(['&&', '||', ','])} {sub()})",
            lambda: f"({sub()} ? {sub()} : {sub()})",
            lambda: f"({sub()} {self.pick('+-&^')} {self.integer(others, 1)})",
        )

    def test(self, scope):
        if self.random.random() < 0.15 and len(scope.writable_integers) >= 2:
            return self.effects(self.random.sample(scope.writable_integers, 2), scope, 1)
        return self.condition(scope, self.pick([0, 1, 2]))

    def new_local(self, type_, **traits):
        self.locals += 1
        return Name(f"x{self.locals}", type_, **traits)

    def loop(self, scope, depth):
        counter = self.new_local("int", is_uniform=True, is_writable=False)
        limits = self.pick([scope, scope.only(lambda name: name.is_uniform)])
        i, limit = counter.text, f"(int)({self.integer(limits, 1)} & 3)"
        inner = replace(scope.plus(counter), can_break=True, can_continue=True)
        body = self.block(inner, depth - 1)
        return self.one_of(
            lambda: f"for (int {i} = 0; {i} <= {limit}; {i}++) {{\n{body}}}",
            lambda: f"for (int {i} = {limit}; {i} < 4 && {self.test(inner)}; ++{i}) {{\n{body}}}",
            lambda: f"{{ int {i} = 0; while ({i}++ < {limit}) {{\n{body}}} }}",
            lambda: f"{{ int {i} = 0; do {{\n{body}}} while (++{i} < {limit}); }}",
            lambda: f"for (int {i} = 0;;) {{ if (++{i} > {limit}) break;\n{body}}}",
        )

    def switch(self, scope, depth):
        labels = self.random.sample(["case 0", "case 1", "case 2", "case 1 + 2", "default"], 3)
        selector = self.integer(self.pick([scope, scope.only(lambda name: name.is_uniform)]), 1)
        inner = replace(scope, can_break=True)
        cases = [
            f"{label}: {self.statement(inner, depth - 1)} {self.pick(['', 'break;'])}\n"
            for label in labels
        ]
        return f"switch ({selector} & 3) {{\n{''.join(cases)}}}"

    def sink(self, scope):
        argument = f"({clamped(self.real(scope, 1), 0)} / 64 + 0.5f)"
        return self.one_of(
            lambda: f"rough += fabs({self.pick(ROUGH_FUNCTIONS)}{argument});",
            lambda: f"rough += pow({argument}, {self.pick(['2', '3', '4', '0.5f', 'gain'])});",
            lambda: f"noise = noise * 31 + {self.pick(DRAWS)};",
            lambda: f"noise += {self.condition(scope, 1)} ? {self.pick(DRAWS)} : 1;",
        )

    def statement(self, scope, depth):
        def assign():
            if not scope.writable:
                return self.sink(scope)
            return self.assignment(self.pick(scope.writable), scope, self.pick(self.depths)) + ";"

        def with_effects():
            if len(scope.writable_integers) < 3:
                return self.sink(scope)
            result, *targets = self.random.sample(scope.writable_integers, 3)
            return f"{result.text} += {self.effects(targets, scope, 2)};"

        def branch():
            otherwise = self.one_of(
                lambda: "", lambda: f" else {{\n{self.block(scope, depth - 1)}}}"
            )
            return f"if ({self.test(scope)}) {{\n{self.block(scope, depth - 1)}}}{otherwise}"

        jumps = ["break;"] * scope.can_break + ["continue;"] * scope.can_continue
        writers = [assign, assign, assign, with_effects, lambda: self.sink(scope)]
        if jumps:
            writers += [lambda: f"if ({self.test(scope)}) {self.pick(jumps)}"] * 2
            writers += [lambda: f"if ({self.test(scope)}) {{ {assign()} {self.pick(jumps)} }}"]
            writers += [lambda: self.pick(jumps)] * (self.random.random() < 0.3)
        if depth > 0:
            writers += [branch, lambda: self.loop(scope, depth)] * 2
            writers += [lambda: self.switch(scope, depth)]
        return self.one_of(*writers)

    def block(self, scope, depth, length=None):
        lines = []
        for _ in range(length or self.pick(self.lengths)):
            if self.random.random() < 0.3:
                local = self.new_local(
                    self.pick(INTEGER_TYPES + REAL_TYPES), is_uniform=self.pick([True, False])
                )
                source = scope.only(lambda name, to=local: name.is_uniform or not to.is_uniform)
                lines.append(
                    f"{local.type} {local.text} = {self.value_for(local.type, source, 1)};"
                )
                scope = scope.plus(local)
            lines.append(self.statement(scope, depth))
        return "".join(line + "\n" for line in lines)


def random_block(seed):
    names = [Name(name, type_) for name, type_ in STATE.items()]
    names += [Name(name, type_, True, False) for name, type_ in PARAMETERS.items()]
    names += [Name("id", "uint32_t", False, False), Name("shared", "int", True, False)]
    return Writer(seed).block(Scope(tuple(names)), depth=3, length=4)


def first_values(type_):
    generator = random.Random(type_)
    if type_ in REAL_TYPES:
        return [generator.randint(-400, 400) / 16 for _ in range(NEURONS)]
    bits = 1 if type_ == "bool" else int(type_.strip("uint_"))
    low = -(2 ** (bits - 1)) + 1 if type_.startswith("int") else 0
    high = min(low + 2**bits - 2, 2**63 - 1) or 1
    ranges = [(low, high), (max(low, -4), min(high, 9))]
    return [generator.randint(*generator.choice(ranges)) for _ in range(NEURONS)]


def groups_of(seed):
    """Two groups' names and parameters. They are close, so that they often share a kernel."""
    generator = random.Random(seed)
    first = {
        "flag": generator.getrandbits(1),
        "small": generator.randint(-9, 9),
        "count": generator.randint(0, 5),
    }
    first |= {"big": generator.getrandbits(62), "gain": generator.randint(-9, 9) / 4}
    second = first | {"count": first["count"] + 2, "big": first["big"] + 4, "gain": 1.75}
    return {f"A{seed}": first, f"B{seed}": second}


SHARED = "var int shared : READ_ONLY_SHARED_NEURON = 3;"
IN_SYNAPSES = "param int shared = 3; pre_spike_syn { const uint32_t id = id_post; BLOCK }"
HOMES = [
    # The kind of model, its code, a group of it, and how often the block runs in STEPS steps.
    ("neuron", SHARED + "sim { BLOCK }", f"population NAME : {NEURONS} of CALL;", STEPS),
    (
        "custom_update",
        SHARED + "update { BLOCK }",
        "custom_update NAME : CALL -> Targets in after_step;",
        STEPS,
    ),
    (
        "weight_update",
        IN_SYNAPSES,
        "synapses NAME : Source -> Targets { weight_update = CALL; }",
        STEPS - 1,
    ),
    (
        "weight_update",
        IN_SYNAPSES,
        "synapses NAME : Source -> Targets { weight_update = CALL; connectivity = EDGES; }",
        STEPS - 1,
    ),
]


def gdl_model(seeds, precision="float"):
    members = [f"param {type_} {name};" for name, type_ in PARAMETERS.items()]
    members += [f"var {type_} {name} = FIRST_{type_};" for name, type_ in STATE.items()]
    members += [f"var {type_} {name} = 0;" for name, type_ in SINKS.items()]
    members += ["array int table = TABLE;"]
    lines = [
        f"model blocks {{ precision = {precision}; }}",
        f"const TABLE = {TABLE};",
        f"const EDGES = edges(pre = {[0] * NEURONS}, post = {list(range(NEURONS))});",
        *(f"const FIRST_{type_} = {first_values(type_)};" for type_ in STATE.values()),
        "neuron_model Pacer { threshold_condition = true; }",
        f"population Source : 1 of Pacer(); population Targets : {NEURONS} of Pacer();",
    ]
    prints = []
    for seed in seeds:
        kind, code, declaration, _ = HOMES[seed % len(HOMES)]
        code = code.replace("BLOCK", "\n" + random_block(seed))
        lines += [f"{kind}_model M{seed} {{", *members, code, "}"]
        for group, parameters in groups_of(seed).items():
            call = f"M{seed}({', '.join(f'{name} = {x}' for name, x in parameters.items())})"
            lines.append(declaration.replace("NAME", group).replace("CALL", call))
            prints += [f"print({group}.{name});" for name in STATE | SINKS]
    return "\n".join([*lines, f"run {{ step({STEPS});", *prints, "}\n"])


C_PRELUDE = r"""
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <tgmath.h>
#define min(a, b) ({ __auto_type x = (a); __auto_type y = (b); x < y ? x : y; })
#define max(a, b) ({ __auto_type x = (a); __auto_type y = (b); x > y ? x : y; })
#define abs(a) ({ __auto_type x = (a); x < 0 ? -x : x; })
static uint32_t clz(uint32_t x) { return x ? __builtin_clz(x) : 32; }
#define gennrand() 0
#define gennrand_uniform() 0
#define gennrand_poisson(mean) 0
#define gennrand_binomial(trials, chance) 0
#define SHOW(x) _Generic(+x, float: printf("%.17e ", (double)x), \
                             double: printf("%.17e ", (double)x), \
                             uint64_t: printf("%lu ", (uint64_t)x), \
                             default: printf("%ld ", (int64_t)x))
"""


def c_program(seeds, precision="float"):
    """Prints a line for each neuron of each group: the group, then the neuron's variables."""

    def braced(values):
        return "{" + ", ".join(map(str, values)) + "}"

    lines = [C_PRELUDE, f"typedef {precision} scalar;", "static const int shared = 3;"]
    lines += [f"static const int {name}[] = {braced(TABLE)};" for name in ("table", "TABLE")]
    lines += [
        f"static {t} first_{name}[] = {braced(first_values(t))};" for name, t in STATE.items()
    ]
    parameters = ", ".join(f"{type_} {name}" for name, type_ in PARAMETERS.items())
    calls = []
    for seed in seeds:
        lines.append(f"static void block{seed}(const char *group, uint32_t id, {parameters}) {{")
        lines += [f"{type_} {name} = first_{name}[id];" for name, type_ in STATE.items()]
        lines += [f"{type_} {name} = 0;" for name, type_ in SINKS.items()]
        *_, repeats = HOMES[seed % len(HOMES)]
        lines.append(f"for (int step = 0; step < {repeats}; step++) {{\n{random_block(seed)}}}")
        lines += ['printf("\\n%s ", group);', *(f"SHOW({name});" for name in STATE | SINKS), "}"]
        for group, values in groups_of(seed).items():
            call = f'block{seed}("{group}", id, {", ".join(map(str, values.values()))});'
            calls.append(f"for (int id = 0; id < {NEURONS}; id++) {call}")
    return "\n".join([*lines, "int main(void) {", *calls, "}\n"])
