"""Random code for the models of a network, whose results no order of summing can change.

Real state, and all that is summed, is a small multiple of 1/4. Sums are then exact, and two runs
can be compared bit for bit however chaotic the network is.
"""

import re

from random_models import REAL_TYPES, Name, Scope, Writer, clamped

UNKNOWN_TO_GENN = re.compile(r">>|/=|\du?l\b|4294967296")  # its scanner has no such tokens


def readable(text, type_="uint32_t", is_uniform=False):
    return Name(text, type_, is_uniform, is_writable=False)


def bounded(text, type_):
    """A value that may be the lowest or highest of its type, as a first time or an empty MAX is."""
    is_real = type_ in REAL_TYPES or type_ == "timepoint"
    return readable(f"(scalar){clamped(text)}", "scalar") if is_real else readable(text, type_)


class NetworkWriter(Writer):
    """Writes the code of one network. `for_genn` keeps to what GeNN computes in the same way."""

    depths = (0, 1, 1, 2)
    lengths = (1, 1, 2)

    def __init__(self, seed, for_genn):
        super().__init__(seed)
        self.for_genn = for_genn
        self.state = self.outputs = ()
        self.may_draw = False

    def chance(self, probability):
        return self.random.random() < probability

    def legal(self, write):
        while True:
            text = write()
            if not (self.for_genn and UNKNOWN_TO_GENN.search(text)):
                return text

    def extremum(self, operand):
        if not self.for_genn:
            return super().extremum(operand)
        type_ = self.pick(["int", "unsigned int"])
        return super().extremum(lambda: f"({type_}){operand()}")

    def bit_function(self, operand):
        return f"abs((int)(int16_t){operand()})" if self.for_genn else super().bit_function(operand)

    def digest(self, scope):
        """An unsigned integer that depends on a few of the names."""
        names = self.random.sample(scope.names, min(len(scope.names), self.pick([1, 2, 3])))
        terms = [
            f"(uint32_t)(int)({clamped(name.text)} * 4)"
            if name.is_real
            else f"(uint32_t){name.text}"
            for name in names
        ]
        if self.may_draw and self.chance(0.15):
            terms.append(self.pick(["gennrand()", "(uint32_t)(gennrand_uniform() * 64)"]))
        return f"({' + '.join(f'{term} * {self.pick([1, 3, 5, 11])}u' for term in terms)})"

    def whole(self, scope, limit):
        """From 0 to limit - 1."""
        word = (
            self.digest(scope) if self.chance(0.75) else self.legal(lambda: self.integer(scope, 1))
        )
        return f"((uint32_t){word} % {limit}u)"

    def amount(self, scope, type_="scalar"):
        """Small enough to sum by the million."""
        whole = f"((int){self.whole(scope, 17)} - 8)"
        return f"({type_}){whole} * 0.25f" if type_ in REAL_TYPES else whole

    def sometimes(self, scope):
        return f"{self.whole(scope, self.pick([2, 3, 5, 13]))} == 1"

    def assignment(self, target, scope, depth):
        if not (target.is_real and target in self.state):
            return super().assignment(target, scope, depth)
        return self.one_of(
            lambda: f"{target.text} = rint({clamped(self.real(scope, depth))} * 4) / 4",
            lambda: f"{target.text} {self.pick(['=', '+=', '-='])} {self.amount(scope)}",
        )

    def sink(self, scope):
        return self.pick(self.outputs)(scope) if self.outputs else "{}"

    def change(self, target, scope):
        """A statement that keeps a trace of the names, so that a wrong one shows in the end."""
        if target.is_real:
            return f"{target.text} += {self.amount(scope)};"
        if target.type == "bool":
            return f"{target.text} = {self.sometimes(scope)};"
        return f"{target.text} = (uint32_t){target.text} * 3u + {self.digest(scope)};"

    def code(self, names, outputs=(), repeatable=True):
        """Changes the writable names, and has each output: a function from a scope to a statement.

        Outputs that are `repeatable` can also turn up within branches and loops.
        """
        scope = Scope(tuple(names))
        self.state, self.outputs = scope.writable, outputs if repeatable else ()
        lines = [output(scope) for output in outputs]
        lines += [self.change(name, scope) for name in scope.writable if self.chance(0.6)]
        lines = [
            f"if ({self.sometimes(scope)}) {line}" if repeatable and self.chance(0.2) else line
            for line in lines
        ]
        if (self.state or self.outputs) and (not lines or self.chance(0.3)):
            depth = self.pick([0, 1, 1, 1, 2])
            lines.append(self.legal(lambda: f"{{\n{self.block(scope, depth, 1)}}}"))
        self.random.shuffle(lines)
        return "".join(line + "\n" for line in lines)
