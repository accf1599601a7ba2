"""The folder NAME_CODE, which holds a model's GDL and arrays."""

import fcntl
import os
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path

import numpy as np

from ..compiler import Build, build
from ..errors import Error, ModelWarning
from ..simulation import Simulation
from .diagnostics import retell, without_false_alarms
from .translation import Translation


class Folder:
    def __init__(self, parent: Path, translation: Translation, backend: str) -> None:
        self._translation, self._backend = translation, backend
        self._path = parent / f"{translation.name}_CODE"
        self._source = self._path / f"{translation.name}.gdl"
        # It holds no group, so that a simulation does not keep its model alive.
        self.retell = partial(retell, path=self._source, origins=translation.listing.origins)

    @contextmanager
    def _written(self) -> Iterator[None]:
        """Writes the files, and keeps other runs of the program from replacing them meanwhile."""
        self._path.mkdir(parents=True, exist_ok=True)
        lock = os.open(self._path, os.O_RDONLY)
        try:
            fcntl.flock(lock, fcntl.LOCK_EX)
            self._source.write_text(self._translation.listing.text, encoding="utf-8")
            for name, values in self._translation.files.items():
                np.save(self._path / name, values)
            yield
        except Error as error:
            raise self.retell(error) from None
        finally:
            os.close(lock)

    def _compile(self) -> Build:
        return build(self._source, self._backend, self._translation.defines)

    def build(self) -> None:
        with self._written():
            said = without_false_alarms(self._compile().warnings)
        if said:
            warnings.warn(str(self.retell(Error(said))), ModelWarning, stacklevel=3)

    def load(self, seed: int) -> Simulation:
        with self._written():
            sim = Simulation(self._compile(), seed=seed)
            for path, value in self._translation.dynamic_values.items():
                sim[path] = value
            return sim
