"""The exceptions. The text of each is the compiler's or the runtime's whole diagnostic."""

import os


class Error(Exception):
    """The base of gennc's exceptions."""


class CompileError(Error):
    """The model has errors, or its generated code could not be built."""


class ModelError(Error):
    """A fault in the model or its data. The simulation can be read, but cannot step again."""


class ArgumentError(Error, ValueError):
    """A value was refused, and nothing has changed."""


class UnknownNameError(Error, KeyError):
    """The model has no variable, update group or recording of that name."""

    __str__ = Error.__str__  # KeyError's would put the message in quotes


class ClosedError(Error, ValueError):
    """The simulation has been closed."""


class FileError(Error, OSError):
    """A file could not be read or written."""


class OutOfMemoryError(Error, MemoryError):
    """The host or the GPU has too little memory."""


class DeviceError(Error):
    """The GPU is missing or has failed."""


class ModelWarning(UserWarning):
    """The model is legal, but probably not what was meant."""


# By gennc_status, and by the two negative statuses of native/handle.h.
_EXCEPTIONS: dict[int, type[Error]] = {
    -2: ClosedError,
    -1: UnknownNameError,
    1: ArgumentError,
    2: ModelError,
    3: FileError,
    4: OutOfMemoryError,
    5: DeviceError,
}

# The runtime gives its advice in the terms of C and of the command line.
_IN_PYTHON = {
    " with gennc_set": " with sim[name] = values",
    " with gennc_get_spikes": " with sim.spikes()",
    " with --overwrite": " with overwrite=True",
    " with --resume": " with resume=True",
    " gennc_options.arrays": " load(arrays=...)",
}


def failure(status: int, message: bytes) -> Error:
    """The exception for a call of the C API that failed."""
    text = os.fsdecode(message)
    for advice, in_python in _IN_PYTHON.items():
        text = text.replace(advice, in_python)
    return _EXCEPTIONS[status](text)
