"""Draws a run's recordings: a raster, population rates and the traces of variables."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from numpy.typing import NDArray

from .errors import ArgumentError, UnknownNameError
from .results import Results

_RATE_BINS = 100
_MOST_TRACES = 6
_MOST_LABELS = 20


@dataclass(frozen=True)
class View:
    """The part of a run to draw."""

    names: Sequence[str] = ()  # all, if there are none
    start: float = 0.0
    stop: float | None = None
    bin: float | None = None
    batch: int = 0
    neurons: int = 250  # of each population, in the raster


@dataclass(frozen=True)
class Train:
    """The spikes of one batch instance of a population."""

    name: str
    size: int
    times: NDArray[np.float64]
    neurons: NDArray[np.uint32]


def _train(name: str, spikes: NDArray[np.void], view: View, manifest: dict[str, Any]) -> Train:
    least_size = int(spikes["neuron"].max(initial=0)) + 1
    sizes = {population["name"]: population["size"] for population in manifest["populations"]}
    size = sizes.get(name, least_size)
    if size < least_size:
        raise ArgumentError(
            f"neuron {least_size - 1} of `{name}` spikes, but the model gives it {size} neurons"
        )
    spikes = spikes[spikes["batch"] == view.batch]
    return Train(name, size, spikes["time"], spikes["neuron"])


def _time_step(trains: list[Train]) -> float:
    """The least time between spikes, which is dt in all but the quietest runs."""
    gaps = np.diff(np.unique(np.concatenate([train.times for train in trains])))
    return float(gaps.min()) if len(gaps) else 1.0


def _bin_edges(trains: list[Train], view: View, dt: float) -> NDArray[np.float64]:
    """Bins hold whole steps, or the rate would show a beat that is not there."""
    last = max(float(train.times.max(initial=view.start)) for train in trains)
    first = round(view.start / dt)
    steps = max(1, round((last + dt if view.stop is None else view.stop) / dt) - first)
    width = math.ceil(steps / _RATE_BINS) if view.bin is None else max(1, round(view.bin / dt))
    starts = np.arange(max(1, steps // width)) * float(width)  # the last takes the remainder
    edges: NDArray[np.float64] = (first - 0.5 + np.append(starts, float(steps))) * dt
    return edges


def _legend(axes: Axes) -> None:
    if len(axes.get_legend_handles_labels()[1]) <= _MOST_LABELS:
        axes.legend(loc="center left", bbox_to_anchor=(1, 0.5), frameon=False, fontsize="small")


def _draw_raster(axes: Axes, trains: list[Train], view: View) -> None:
    """Each population has a band of the same height, with evenly spaced neurons from the top."""
    for band, train in enumerate(trains):
        shown = train.neurons % math.ceil(train.size / view.neurons) == 0
        heights = band + 0.05 + 0.9 * (train.neurons[shown] + 0.5) / train.size
        rows = len(trains) * min(train.size, view.neurons)
        style: dict[str, Any] = {"marker": "|", "markersize": min(12, 200 / rows)}
        if rows > 100:
            style = {"marker": "o", "markersize": 1.2, "markeredgewidth": 0}
        axes.plot(train.times[shown], heights, linestyle="", rasterized=True, **style)
    labelled = range(0, len(trains), math.ceil(len(trains) / _MOST_LABELS))
    axes.set_yticks([band + 0.5 for band in labelled], [trains[band].name for band in labelled])
    axes.tick_params(axis="y", length=0)
    axes.tick_params(axis="x", labelbottom=False)
    axes.set_ylim(len(trains), 0)


def _draw_rates(axes: Axes, trains: list[Train], edges: NDArray[np.float64]) -> None:
    seconds = np.diff(edges) / 1000
    for train in trains:
        per_neuron = np.histogram(train.times, edges)[0] / train.size
        label = f"{train.name}: {per_neuron.sum() / seconds.sum():.3g} Hz"
        axes.plot((edges[:-1] + edges[1:]) / 2, per_neuron / seconds, linewidth=1, label=label)
    axes.set(xlim=(edges[0], edges[-1]), xlabel="time (ms)", ylabel="rate (Hz)")
    axes.set_ylim(bottom=0)
    _legend(axes)


def _draw_traces(
    axes: Axes, name: str, samples: NDArray[Any], view: View, manifest: dict[str, Any]
) -> None:
    recording: dict[str, Any] = next((r for r in manifest["recordings"] if r["name"] == name), {})
    shape = samples.shape[1:]
    count = math.prod(shape)
    columns = samples.reshape(len(samples), count)
    times = np.arange(1.0, len(samples) + 1)
    if recording:
        times *= recording["every"] * manifest["dt"]
    for flat in np.linspace(0, count - 1, min(count, _MOST_TRACES), dtype=int):
        index = [int(position) for position in np.unravel_index(flat, shape)]
        if shape and len(recording.get("neurons") or ()) == shape[-1]:
            index[-1] = recording["neurons"][index[-1]]
        axes.plot(times, columns[:, flat], linewidth=0.8, label=str(index))
    axes.set(xlabel="time (ms)" if recording else "sample", ylabel=name)
    axes.margins(x=0)
    if recording:
        axes.set_xlim(view.start, view.stop)
    if count > 1:
        _legend(axes)


def _chosen(results: Results, view: View) -> tuple[list[str], list[str]]:
    recorded = [*results.spikes, *results.samples]
    if not recorded:
        raise ArgumentError(f"`{results.folder}` holds no recordings; the model needs a `record`")
    for name in view.names:
        if name not in recorded:
            raise UnknownNameError(f"`{name}` is not recorded; there is {', '.join(recorded)}")
    names = view.names or recorded
    return [n for n in names if n in results.spikes], [n for n in names if n in results.samples]


def draw(figure: Figure, results: Results, view: View, manifest: dict[str, Any] | None) -> None:
    """Without the model's manifest, a population is taken to end at its last neuron to spike."""
    populations, variables = _chosen(results, view)
    if manifest and view.batch >= manifest["batch_size"]:
        raise ArgumentError(f"the model has no batch instance {view.batch}")
    known = manifest or {"populations": [], "recordings": []}
    heights = [3.2, 1.8] * bool(populations) + [1.8] * len(variables)
    figure.set_size_inches(9, sum(heights) + 0.4)
    panels = list(figure.subplots(len(heights), squeeze=False, height_ratios=heights).flat)
    if populations:
        trains = [_train(name, results.spikes[name], view, known) for name in populations]
        raster, rates, *panels = panels
        raster.sharex(rates)
        _draw_raster(raster, trains, view)
        _draw_rates(rates, trains, _bin_edges(trains, view, known.get("dt") or _time_step(trains)))
    for axes, name in zip(panels, variables, strict=True):
        _draw_traces(axes, name, results.samples[name], view, known)
