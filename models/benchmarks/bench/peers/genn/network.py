"""A GeNN model with GeNN's fastest settings, shorthands for filling it, and its timing."""

import os
from collections.abc import Callable
from typing import Any

import pygenn
from pygenn import NeuronGroup, SynapseGroup

from ...protocol import Job, Measurement, peak_mib, rate

Values = dict[str, object]
Definition = object  # of a model or a snippet: the name of one of GeNN's, or what `define` gave
Binding = object  # a definition with its values, from one of PyGeNN's init_ functions


def init(snippet: Definition, **parameters: float) -> Binding:
    return pygenn.init_var(snippet, parameters)


def uniform(low: float, high: float) -> Binding:
    return init("Uniform", min=low, max=high)


def normal(mean: float, sd: float) -> Binding:
    return init("Normal", mean=mean, sd=sd)


def sparse(snippet: Definition, **parameters: float) -> Binding:
    return pygenn.init_sparse_connectivity(snippet, parameters)


def with_probability(probability: float) -> Binding:
    return sparse("FixedProbability", prob=probability)


def convolution(pre_side: int, pre_channels: int, side: int, channels: int) -> Binding:
    shape = {"kh": 3, "kw": 3, "ih": pre_side, "iw": pre_side, "ic": pre_channels}
    shape |= {"oh": side, "ow": side, "oc": channels}
    return pygenn.init_toeplitz_connectivity("Conv2D", {f"conv_{k}": n for k, n in shape.items()})


def weights(g: Binding) -> Binding:
    return pygenn.init_weight_update("StaticPulse", {}, {"g": g})


def one_weight(g: float) -> Binding:
    return pygenn.init_weight_update("StaticPulseConstantWeight", {"g": g})


def weights_and_delays(g: Binding, **delay: float) -> Binding:
    values = {"g": g, "d": init("NormalClippedDelay", **delay)}
    return pygenn.init_weight_update("StaticPulseDendriticDelay", {}, values)


def stdp(up: float, down: float, most: float, g: Binding) -> Binding:
    values = {"tauPlus": 20, "tauMinus": 20, "Aplus": up, "Aminus": down, "Wmin": 0, "Wmax": most}
    return pygenn.init_weight_update("STDP", values, {"g": g})


def current(tau: float) -> Binding:
    return pygenn.init_postsynaptic("ExpCurr", {"tau": tau})


def conductance(target: NeuronGroup, tau: float, reversal: float) -> Binding:
    references = {"V": pygenn.create_var_ref(target, "V")}
    return pygenn.init_postsynaptic("ExpCond", {"tau": tau, "E": reversal}, var_refs=references)


def scalars(*names: str) -> list[tuple[str, str]]:
    return [(name, "scalar") for name in names]


def constants(*names: str) -> list[tuple[str, str, Any]]:
    return [(name, "scalar", pygenn.VarAccess.READ_ONLY) for name in names]


class Network:
    def __init__(self, job: Job, dt: float, precision: str = "float") -> None:
        self.job = job
        self.model = pygenn.GeNNModel(
            precision, "network", backend="single_threaded_cpu", optimize_code=True
        )
        self.model.dt, self.model.seed = dt, 1
        self.model.fuse_postsynaptic_models = True
        self.model.fuse_pre_post_weight_update_models = True
        self.model.default_narrow_sparse_ind_enabled = True
        self.definitions: list[Definition] = []  # PyGeNN does not keep them alive
        self.recorded: list[NeuronGroup] = []
        self.printed: dict[str, tuple[Any, str]] = {}  # a group and its variable, by GDL's name
        self.update_groups: list[str] = []  # run in place of steps

    def define(self, create: Callable[..., Definition], **members: object) -> Definition:
        self.definitions.append(create(f"Definition{len(self.definitions)}", **members))
        return self.definitions[-1]

    def neuron_model(
        self, sim: str, threshold: str = "", reset: str = "", **members: object
    ) -> Definition:
        code = {"sim_code": sim, "threshold_condition_code": threshold, "reset_code": reset}
        given = {block: text for block, text in code.items() if text}
        return self.define(pygenn.create_neuron_model, **given, **members)

    def population(
        self, name: str, size: int, model: Definition, record: bool = True, **values: object
    ) -> NeuronGroup:
        group = self.model.add_neuron_population(name, size, model, *split(model, values))
        if record:
            group.spike_recording_enabled = True
            self.recorded.append(group)
        return group

    def lif(self, name: str, size: int, rest: float, **values: object) -> NeuronGroup:
        usual = {"Vthresh": -50.0, "Ioffset": 0.0, "TauRefrac": 2.0, "RefracTime": 0.0}
        return self.population(name, size, "LIF", True, Vrest=rest, Vreset=rest, **usual | values)

    def inject(self, target: NeuronGroup, model: Definition, **values: object) -> None:
        name = f"Into{target.name}"
        self.model.add_current_source(name, model, target, *split(model, values, "current_source"))

    def connect(
        self,
        pre: NeuronGroup,
        post: NeuronGroup,
        rule: Binding,
        connectivity: Binding = None,
        postsynaptic: Binding = None,
        delay: int = 0,
        matrix: str = "",
    ) -> SynapseGroup:
        group = self.model.add_synapse_population(
            f"{pre.name}To{post.name}",
            matrix or ("SPARSE" if connectivity else "DENSE"),
            pre,
            post,
            rule,
            postsynaptic or pygenn.init_postsynaptic("DeltaCurr"),
            connectivity,
        )
        group.axonal_delay_steps = delay
        return group

    def measure(self) -> Measurement:
        measurement, model, defines = Measurement(), self.model, self.job.defines
        steps = round(defines.get("DURATION", 0) / model.dt)
        os.environ["CXX"] = f"{os.environ.get('CXX', 'g++')} -march=native"
        with measurement.timing("compile"):
            model.build()
        with measurement.timing("construct"):
            model.load(num_recording_timesteps=steps if self.recorded else None)
        # The runtime's own methods spare GeNN the cost of PyGeNN's wrappers.
        step, update = model._runtime.step_time, model._runtime.custom_update
        with measurement.timing("simulate"):
            for _ in range(steps):
                step()
            for group in self.update_groups * defines.get("REPEATS", 0):
                update(group)
        measurement.peak_mib = peak_mib()
        for group in self.recorded:
            times, _ = group.spike_recording_data[0]
            measurement.summary[group.name] = rate(len(times), group.num_neurons, self.job.duration)
        for name, (group, variable) in self.printed.items():
            measurement.summary[name] = float(group.vars[variable].values.mean())
        return measurement


def split(model: Definition, values: Values, kind: str = "neuron") -> tuple[Values, Values]:
    """A model's parameters, and its variables."""
    built_in = getattr(pygenn, f"{kind}_models")
    definition: Any = getattr(built_in, model)() if isinstance(model, str) else model
    names = {parameter.name for parameter in definition.get_params()}
    parameters = {name: value for name, value in values.items() if name in names}
    return parameters, {name: value for name, value in values.items() if name not in names}
