"""The numeric types, by PyGeNN's names and by those of GeNNCode."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from .diagnostics import UsageError


@dataclass(frozen=True)
class ResolvedType:
    name: str

    def __str__(self) -> str:
        return self.name


TypeLike = str | ResolvedType

Bool = ResolvedType("bool")
Int8, Int16, Int32, Int64 = (ResolvedType(f"int{bits}_t") for bits in (8, 16, 32, 64))
Uint8, Uint16, Uint32, Uint64 = (ResolvedType(f"uint{bits}_t") for bits in (8, 16, 32, 64))
Float = ResolvedType("float")
Double = ResolvedType("double")

PRECISIONS = ("scalar", "timepoint")

_INTEGERS = {"char": 8, "short": 16, "short int": 16, "int": 32, "long": 64, "long int": 64}
DTYPES: dict[str, np.dtype[Any]] = {
    name: np.dtype(dtype)
    for name, dtype in [
        ("bool", "bool"),
        ("float", "float32"),
        ("double", "float64"),
        ("size_t", "uint64"),
        ("signed", "int32"),
        ("unsigned", "uint32"),
        *((f"{u}int{bits}_t", f"{u}int{bits}") for u in ("", "u") for bits in (8, 16, 32, 64)),
        *(
            (sign + name, f"{u}int{bits}")
            for sign, u in (("", ""), ("signed ", ""), ("unsigned ", "u"))
            for name, bits in _INTEGERS.items()
        ),
    ]
}


def type_name(written: TypeLike) -> str:
    """A type as GDL spells it."""
    name = " ".join(word for word in str(written).split() if word != "const")
    if name not in DTYPES and name not in PRECISIONS:
        raise UsageError(f"`{written}` is not a numeric type")
    return name


def element_type_name(pointer: TypeLike) -> str:
    element, star, rest = str(pointer).partition("*")
    if not star or rest.strip():
        raise UsageError(f"an extra global parameter has a type like `scalar*`, not `{pointer}`")
    return type_name(element)


def real_type(written: TypeLike) -> ResolvedType:
    if str(written) not in (Float.name, Double.name):
        raise UsageError(f"a precision is `float` or `double`, not `{written}`")
    return ResolvedType(str(written))
