"""A loaded model: steps that wait until their results are needed, and host copies of its arrays."""

import weakref
from collections.abc import Callable, Iterable
from time import perf_counter
from typing import Any, TypeVar

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ..errors import Error
from ..simulation import Simulation
from .diagnostics import UsageError

T = TypeVar("T")
Events = list[tuple[NDArray[np.float64], NDArray[np.int32]]]

# The backlog of steps grows while it takes less than this to clear. That spreads the cost of a
# call, yet keeps a program's own clock and progress messages close to the truth.
_BACKLOG_SECONDS = 0.01
_FIRST_BACKLOG, _LARGEST_BACKLOG = 16, 4096


class Runtime:
    def __init__(
        self,
        sim: Simulation,
        retell: Callable[[Error], Error],
        *,
        recordings: Iterable[str],
        window: int,
        defers: bool,
        timed: bool,
        shares_memory: bool,
    ) -> None:
        self._sim, self._retell = sim, retell
        self._dt: float = sim.manifest["dt"]
        self._done = self._pending = 0
        self._backlog = _FIRST_BACKLOG if defers else 1
        self._defers, self._timed = defers, timed
        self._window = window
        self._first_event = dict.fromkeys(recordings, 0)  # none before it is in the window
        self.shares_memory = shares_memory
        self._seconds: dict[str | None, float] = {}  # by update group; None stands for the steps
        self.current: list[Mirror] = []  # those that the program has been shown since they changed

    def _call(self, function: Callable[..., T], *arguments: object) -> T:
        try:
            return function(*arguments)
        except Error as error:
            raise self._retell(error) from None

    def _work(self, account: str | None, function: Callable[[T], None], argument: T) -> float:
        start = perf_counter()
        self._call(function, argument)
        if not self._timed:
            return perf_counter() - start
        self._call(self._sim.flush)
        seconds = perf_counter() - start
        self._seconds[account] = self._seconds.get(account, 0.0) + seconds
        return seconds

    def catch_up(self) -> None:
        """Takes the steps that have been put off."""
        steps, self._pending = self._pending, 0
        if steps == 0:
            return
        try:
            seconds = self._work(None, self._sim.step, steps)
        finally:  # Ctrl-C may have cut them short
            self._done = round(self._sim.time / self._dt)
        if self._defers and steps >= self._backlog and seconds < _BACKLOG_SECONDS:
            self._backlog = min(2 * steps, _LARGEST_BACKLOG)

    def _take_changes(self) -> None:
        """Applies what the program wrote to views, and forgets those that it has let go of."""
        for mirror in self.current:
            mirror.commit()
        self.current = [mirror for mirror in self.current if mirror.is_held]

    def step_time(self) -> None:
        if self.current:
            self._step_in_view()
            return
        self._pending += 1
        if self._pending >= self._backlog:
            self.catch_up()

    def _step_in_view(self) -> None:
        self._take_changes()
        self._pending += 1
        if self._pending >= self._backlog:
            self.catch_up()
        for mirror in self.current:
            if mirror.steps_write:
                mirror.fetch()

    def custom_update(self, group: str) -> None:
        self._take_changes()
        self.catch_up()
        self._work(group, self._sim.update, group)
        for mirror in self.current:
            mirror.fetch()

    @property
    def timestep(self) -> int:
        return self._done + self._pending

    @timestep.setter
    def timestep(self, timestep: int) -> None:
        self.catch_up()
        self._sim.time = timestep * self._dt
        self._done = timestep
        for name in self._first_event:
            self._first_event[name] = self._call(self._sim.spike_count, name)

    @property
    def time(self) -> float:
        return (self._done + self._pending) * self._dt

    def seconds_in(self, account: str | None) -> float:
        self.catch_up()
        return self._seconds.get(account, 0.0)

    def read(self, path: str, out: NDArray[Any] | None = None) -> NDArray[Any]:
        self.catch_up()
        return self._call(self._sim.read, path, out)

    def write(self, path: str, values: ArrayLike) -> None:
        self.catch_up()
        self._call(self._sim.__setitem__, path, np.ravel(values))

    def events(self, name: str) -> Events:
        """Times and neurons in the last `num_recording_timesteps` steps, by batch instance."""
        if self.timestep < self._window:
            raise UsageError(
                f"recordings can be read from timestep {self._window} on, when the buffer is full"
            )
        self.catch_up()
        events = self._call(self._sim.spikes, name, self._first_event[name])
        expired = int(np.searchsorted(events["time"], (self._done - self._window - 0.5) * self._dt))
        self._first_event[name] += expired
        events = events[expired:]
        order = np.argsort(events["batch"], kind="stable")
        counts = np.bincount(events["batch"], minlength=self._sim.manifest["batch_size"])
        return [
            (events["time"][rows], events["neuron"][rows].astype(np.int32))
            for rows in np.split(order, np.cumsum(counts)[:-1])
        ]

    def close(self) -> None:
        self.current = []
        self._call(self._sim.close)


class Mirror:
    """The host's copy of one array. It follows the simulation while any view of it exists."""

    def __init__(
        self,
        runtime: Runtime,
        path: str,
        outer_shape: tuple[int, ...],
        steps_write: bool,
        first_values: NDArray[Any] | None,
    ) -> None:
        self._runtime, self._path, self._outer_shape = runtime, path, outer_shape
        self.steps_write = steps_write
        self._host = first_values
        self._handle: weakref.ref[NDArray[Any]] | None = None
        self._shown: bytes | None = None  # the contents, kept to tell if a view has been written

    @property
    def is_held(self) -> bool:
        return self._handle is not None and self._handle() is not None

    def fetch(self) -> NDArray[Any]:
        if self._host is not None and self.is_held:
            self._runtime.read(self._path, self._host.reshape(-1))
            self._shown = self._host.tobytes()
        else:
            self._host = self._runtime.read(self._path).reshape(*self._outer_shape, -1)
            self._shown = None
        return self._host

    def pull(self) -> NDArray[Any]:
        if self._host is not None and self in self._runtime.current:
            return self._host
        host = self.fetch()
        self._runtime.current.append(self)
        return host

    def view(self) -> NDArray[Any]:
        host = self.pull()
        if self._shown is None:
            self._shown = host.tobytes()
        # NumPy makes every slice of an array over a foreign buffer refer to that array, so the
        # handle lives for exactly as long as the program can see the values.
        handle = self._handle() if self._handle else None
        if handle is None:
            handle = np.asarray(host.data)
            self._handle = weakref.ref(handle)
        return handle

    def commit(self) -> None:
        """Passes on what has been written to a view."""
        if self._host is None or self._shown is None:
            return
        if (contents := self._host.tobytes()) != self._shown:
            self._runtime.write(self._path, self._host)
        self._shown = contents if self.is_held else None

    def push(self) -> None:
        if self in self._runtime.current:
            self.commit()
        elif self._host is not None and not self._runtime.shares_memory:
            # As on a GPU, where programs rely on this to restore the values that they last saw.
            self._runtime.write(self._path, self._host)
