"""A model's simulation, read and written as NumPy arrays."""

import math
import operator
import os
import shutil
import sys
import tempfile
import warnings
import weakref
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any, NamedTuple, Self, SupportsIndex

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _native
from .compiler import Build, Define, StrPath, build
from .errors import ArgumentError, ModelWarning, UnknownNameError

SPIKE = np.dtype([("time", np.float64), ("batch", np.uint32), ("neuron", np.uint32)])
_MOST_THREADS = 4096


class Variable(NamedTuple):
    """The form that a variable has at present."""

    shape: tuple[int, ...]
    dtype: np.dtype[Any]

    @property
    def size(self) -> int:
        return math.prod(self.shape)


def _native_type(name: str, array: NDArray[Any]) -> str:
    """The type in which the C API can take these values."""
    code = array.dtype.char
    if code not in "?bBhHiIlLqQefdg":
        raise ArgumentError(f"`{name}` takes real numbers of up to 64 bits, not {array.dtype}")
    return "d" if code in "eg" else code  # it has no half or long double


def _host_array(name: str, values: ArrayLike) -> tuple[str, NDArray[Any]]:
    array = np.asarray(values)
    return name, np.require(array, _native_type(name, array), ["C_CONTIGUOUS", "ALIGNED"])


def _whole_number(name: str, value: SupportsIndex, least: int, most: int) -> int:
    number = operator.index(value)
    if not least <= number <= most:
        raise ArgumentError(f"{name} must be from {least} to {most}, not {number}")
    return number


def _remove(scratch: Path | None) -> None:
    if scratch:
        shutil.rmtree(scratch, ignore_errors=True)


def _release(handle: _native.Handle, scratch: Path | None) -> None:
    try:
        handle.close()
    finally:
        _remove(scratch)


class Simulation:
    """One instance of a compiled model. `load` makes it."""

    def __init__(
        self,
        model: Build,
        *,
        threads: int | None = None,
        seed: int | None = None,
        results: StrPath | None = None,
        overwrite: bool = False,
        arrays: Mapping[str, ArrayLike] | None = None,
        checkpoint: StrPath | None = None,
        resume: bool = False,
    ) -> None:
        if resume and results is None:
            raise ArgumentError("to resume a run, name its folder as results=")
        if results == "":
            raise ArgumentError("results must name a folder, or be None")
        self.results = Path(results or tempfile.mkdtemp(prefix="gennc-")).absolute()
        self._scratch = None if results else self.results
        self.manifest = model.manifest
        try:
            self._handle, names = _native.create(
                os.fsencode(model.library),
                f"{model.manifest['name']}_model",
                0 if threads is None else _whole_number("threads", threads, 1, _MOST_THREADS),
                None if seed is None else _whole_number("seed", seed, 0, 2**64 - 1),
                os.fsencode(self.results),
                overwrite,
                resume,
                tuple(_host_array(name, values) for name, values in (arrays or {}).items()),
                *(() if checkpoint is None else (os.fsencode(checkpoint),)),
            )
        except BaseException:
            _remove(self._scratch)
            raise
        self._finalizer = weakref.finalize(self, _release, self._handle, self._scratch)
        self.names = tuple(names)
        self._name_set = frozenset(names)

    def step(self, n: SupportsIndex = 1) -> None:
        """Takes `n` steps. Ctrl-C stops it between two steps, and the simulation can go on."""
        self._handle.step(n)

    def update(self, group: str) -> None:
        """Runs a group of custom updates."""
        try:
            self._handle.update(group)
        except ArgumentError as error:
            if group in self.manifest["update_groups"]:
                raise
            raise UnknownNameError(*error.args) from None

    def run(self) -> None:
        """Performs the model's run block, or what the checkpoint that was loaded left of it."""
        sys.stdout.flush()  # the model prints past Python's buffer
        self._handle.run()
        if self._scratch and any((self._scratch / f"{name}.npy").exists() for name in self):
            warnings.warn(
                f"the run block saved to {self._scratch}, which closing the simulation removes; "
                "to keep the files, give load() a folder as results=",
                stacklevel=2,
            )

    @property
    def time(self) -> float:
        """The clock, in ms. Setting it, to a multiple of dt, changes nothing else."""
        return self._handle.time()

    @time.setter
    def time(self, time: float) -> None:
        self._handle.set_time(time)

    def describe(self, name: str) -> Variable:
        shape, dtype = self._handle.describe(name)
        return Variable(shape, np.dtype(dtype))

    def __contains__(self, name: object) -> bool:
        return name in self._name_set

    def __iter__(self) -> Iterator[str]:
        return iter(self.names)

    def __getitem__(self, name: str) -> NDArray[Any]:
        """A copy of a variable."""
        handle = self._handle
        while True:  # again only if another thread has changed the shape in between
            out = np.empty(*handle.describe(name))
            if handle.read(name, out):
                return out

    def read(self, name: str, out: NDArray[Any] | None = None) -> NDArray[Any]:
        """Copies a variable to `out`, which has its shape or is flat, in the type of `out`."""
        if out is None:
            return self[name]
        if not self._handle.read(name, out):
            raise ArgumentError(
                f"to hold `{name}`, out must be a writable, C-contiguous array of numbers, with "
                f"shape {self.describe(name).shape} or flat"
            )
        return out

    def __setitem__(self, name: str, values: ArrayLike) -> None:
        """Writes a variable. Flat values are as gennc_set takes them; others are broadcast."""
        array = np.asarray(values)
        if not self._handle.write(name, array):
            self._handle.write(name, self._flatten(name, array))

    def _flatten(self, name: str, array: NDArray[Any]) -> NDArray[Any]:
        shape = array.shape if array.ndim == 1 else self._handle.describe(name)[0]
        whole = np.empty(shape, _native_type(name, array))
        try:
            whole[...] = array
        except ValueError:
            raise ArgumentError(
                f"`{name}` has shape {shape}, which values of shape {array.shape} do not fit"
            ) from None
        return whole.ravel()

    def spike_count(self, population: str) -> int:
        """The number of spikes recorded so far."""
        return self._handle.spike_count(population)

    def spikes(self, population: str, first: int = 0) -> NDArray[np.void]:
        """The recorded spikes from index `first` on, with fields time, batch and neuron."""
        count = self._handle.spike_count(population)
        if not 0 <= first <= count:
            raise ArgumentError(f"`{population}` has {count} spikes, so first cannot be {first}")
        spikes = np.empty(count - first, SPIKE)
        self._handle.read_spikes(population, spikes, first)
        return spikes

    def recording(self, name: str) -> NDArray[Any]:
        """The samples of a recorded variable so far, with the sample as the first axis."""
        shape, dtype = self.describe(name)
        recording = next((r for r in self.manifest["recordings"] if r["name"] == name), None)
        if not recording:
            raise UnknownNameError(f"`{name}` is not recorded; add `record {name};` to the model")
        self.flush()
        file = self.results / f"{name}.record.npy"
        if not file.exists():  # until the first step
            if recording["neurons"]:
                shape = (*shape[:-1], len(recording["neurons"]))
            return np.empty((0, *shape), dtype)
        samples: NDArray[Any] = np.load(file)
        return samples

    def flush(self) -> None:
        """Waits for work in progress, raises its fault and makes the result files whole."""
        self._handle.flush()

    def checkpoint(self, path: StrPath | None = None) -> None:
        """Saves all state to a file, or else to the results folder, from which it can resume."""
        if path is not None:
            self._handle.checkpoint(os.fsencode(path))
        elif self._scratch:
            raise ArgumentError(
                "a checkpoint needs a path, since closing the simulation removes its results "
                "folder; or give load() a folder as results="
            )
        else:
            self._handle.checkpoint()

    def close(self) -> None:
        """Flushes, and frees the simulation. Closing it again does nothing."""
        self._finalizer()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()


def load(
    path: StrPath,
    backend: str = "c",
    defines: Mapping[str, Define] | None = None,
    threads: int | None = None,
    seed: int | None = None,
    results: StrPath | None = None,
    overwrite: bool = False,
    arrays: Mapping[str, ArrayLike] | None = None,
    *,
    import_paths: Iterable[StrPath] = (),
    strategies: Mapping[str, str] | None = None,
    checkpoint: StrPath | None = None,
    resume: bool = False,
) -> Simulation:
    """Compiles the model in a GDL file, builds it unless it is cached, and creates its network."""
    model = build(path, backend, defines, import_paths, strategies)
    if model.warnings:
        warnings.warn(model.warnings, ModelWarning, stacklevel=2)
    return Simulation(
        model,
        threads=threads,
        seed=seed,
        results=results,
        overwrite=overwrite,
        arrays=arrays,
        checkpoint=checkpoint,
        resume=resume,
    )
