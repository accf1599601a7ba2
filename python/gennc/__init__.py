"""Compiles spiking networks written in GDL, and drives them from NumPy.

with gennc.load("model.gdl") as sim:
    sim.step(1000)
    print(sim["Cells.V"])
"""

from .compiler import Build, build
from .errors import (
    ArgumentError,
    ClosedError,
    CompileError,
    DeviceError,
    Error,
    FileError,
    ModelError,
    ModelWarning,
    OutOfMemoryError,
    UnknownNameError,
)
from .simulation import SPIKE, Simulation, Variable, load

__all__ = [
    "SPIKE",
    "ArgumentError",
    "Build",
    "ClosedError",
    "CompileError",
    "DeviceError",
    "Error",
    "FileError",
    "ModelError",
    "ModelWarning",
    "OutOfMemoryError",
    "Simulation",
    "UnknownNameError",
    "Variable",
    "build",
    "load",
]
