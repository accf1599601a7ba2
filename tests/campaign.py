"""Compares the back ends on random networks, or gennc with GeNN. See tests/README.md."""

import argparse
import random
import re
import shlex
import shutil
import subprocess
import sys
import tempfile
from collections import Counter
from functools import cached_property, partial
from pathlib import Path

import numpy as np

from harness import MPI_OPTIONS
from networks import as_gdl
from quick_build import CommandError, QuickBuilder, execute
from random_networks import random_network

TESTS = Path(__file__).resolve().parent
PLAIN = ["lanes=one", "targets=wide", "bitmask=rows", "storage=apart", "delivery=on_arrival"]
PLAIN += ["fusion=apart", "dynamics=each_step"]
GENN_HEADERS = ["algorithm", "chrono", "iostream", "random"]


def strategy_options(choices):
    return [f"--strategy={choice}" for choice in choices]


def load_results(folder):
    return {file.stem: np.load(file) for file in sorted(folder.glob("*.npy"))}


def differences(results, reference):
    assert reference
    names = sorted(results.keys() | reference.keys())
    return [name for name in names if not np.array_equal(results.get(name), reference.get(name))]


class Campaign:
    """What all trials share: a gennc, and a folder to work in."""

    def __init__(self, gennc, folder, is_thorough=False):
        self.gennc, self.folder, self.is_thorough = gennc, folder, is_thorough
        self.model, self.results = folder / "model.gdl", folder / "out"

    def results_of(self, *command):
        shutil.rmtree(self.results, ignore_errors=True)
        self.results.mkdir()
        execute(*command, cwd=self.folder)
        return load_results(self.results)

    def build(self, purpose, options, arch="native", compiler=None):
        """Returns the command that runs the model, and the user's command that it stands for."""
        usual = ["env", "GENNC_CUDA_EMULATE=1", f"CC={compiler or 'cc'}", self.gennc, "run"]
        usual += [self.model, *options, f"--arch={arch}"]
        if self.is_thorough:
            return [*usual, "--results=out"], usual
        builder = QuickBuilder(self.gennc, self.folder / purpose)
        return [builder.build(self.model, options, arch, compiler), "--results=out"], usual

    @cached_property
    def strategies(self):
        """For each decision, its choices. gennc lists them when it is given an unknown one."""
        command = [self.gennc, "check", self.model, "--strategy=?"]
        listing = subprocess.run(command, capture_output=True, text=True, check=False).stderr
        decisions = re.findall(r"^ +(\w+)=([\w|]+)$", listing, re.MULTILINE)
        assert decisions, listing
        return [[f"{name}={one}" for one in choices.split("|")] for name, choices in decisions]

    @cached_property
    def genn_compiler(self):
        """Most of GeNN's time would go on the standard headers."""
        header, compiler = self.folder / "standard.h", ["g++", "-w", "-fwrapv"]
        header.write_text("".join(f"#include <{name}>\n" for name in GENN_HEADERS))
        execute(*compiler, "-std=c++11", "-fPIC", header, cwd=self.folder)
        return shlex.join([*compiler, "-include", str(header)])


class BackEndTrial:
    """One network. Each of its comparisons yields (how it was run, the results)."""

    comparisons = ("optimised", "cuda", "resumed")

    def __init__(self, campaign, seed):
        self.campaign, self.seed, self.random = campaign, seed, random.Random(seed)
        network = random_network(seed)
        self.steps = network.steps
        campaign.model.write_text(as_gdl(network))
        plain, _ = campaign.build("reference", strategy_options(PLAIN))
        self.reference = campaign.results_of(*plain, "--threads=1")

    def some_strategies(self):
        decisions = [choices for choices in self.campaign.strategies if self.random.random() < 0.6]
        return strategy_options(
            one for one in map(self.random.choice, decisions) if one != PLAIN[0]
        )

    @cached_property
    def on_cpu(self):
        arch = self.random.choice(["native"] * 4 + ["x86-64-v3", "x86-64"])
        compiler = self.random.choice(["cc", "cc", "cc", "clang"])
        return self.campaign.build("optimised", self.some_strategies(), arch, compiler)

    @cached_property
    def on_gpu(self):
        commands = self.campaign.build("cuda", ["--backend", "cuda", *self.some_strategies()])
        return [["env", f"GENNC_SIMT_SEED={self.seed}", *command] for command in commands]

    def optimised(self):
        command, usual = self.on_cpu
        counts = (1, 2, self.random.choice([3, 4, 5, 8]))
        for threads in [], *(["--threads", count] for count in counts):
            yield [*usual, *threads], self.campaign.results_of(*command, *threads)

    def cuda(self):
        command, usual = self.on_gpu
        yield usual, self.campaign.results_of(*command)

    def resumed(self):
        """A run that cannot print its last line fails, and leaves a checkpoint from midway."""
        every = f"--checkpoint-every={self.random.randrange(self.steps // 2 + 1, self.steps)}"
        cpu, gpu = self.on_cpu, self.on_gpu
        crossings = [(cpu, gpu), (gpu, cpu), None, None, None, None]  # the executor is slow
        for (first, how), (second, then) in filter(
            None, [(cpu, cpu), self.random.choice(crossings)]
        ):
            self.campaign.results_of(
                "sh", "-c", '! "$@" >/dev/full', "sh", *first, every, "--threads=2"
            )
            execute(*second, "--resume", "--threads=3", cwd=self.campaign.folder)
            yield [*how, every, "&&", *then, "--resume"], load_results(self.campaign.results)


class NeuronSplitTrial(BackEndTrial):
    """A network that the split refuses has no comparisons."""

    comparisons = ("split", "resumed_split")

    def __init__(self, campaign, seed):
        self.random = random.Random(seed)
        self.campaign = campaign
        campaign.model.write_text(as_gdl(random_network(seed)))
        options = ["--mpi", *self.some_strategies()]
        options = [one for one in options if "split=" not in one] + ["--strategy=split=neuron"]
        try:
            self.program, self.usual = campaign.build("split", options)
        except CommandError as error:
            if "cannot be split by neuron" not in str(error):
                raise
            self.comparisons = ()
            return
        super().__init__(campaign, seed)

    def launcher(self, ranks):
        return ["env", *map("=".join, MPI_OPTIONS.items()), "mpirun", "-n", ranks]

    def split(self):
        ranks, threads = self.random.choice([2, 3, 4]), f"--threads={self.random.choice([1, 2, 3])}"
        results = self.campaign.results_of(*self.launcher(ranks), *self.program, threads)
        yield ["mpirun", "-n", ranks, *self.usual, threads], results

    def resumed_split(self):
        every = f"--checkpoint-every={self.random.randrange(self.steps // 2 + 1, self.steps)}"
        first, second = self.random.sample([1, 2, 3], 2)
        failing = ["sh", "-c", '! "$@" >/dev/full', "sh"]
        self.campaign.results_of(*self.launcher(first), *failing, *self.program, every)
        execute(*self.launcher(second), *self.program, "--resume", cwd=self.campaign.folder)
        how = ["mpirun", "-n", first, *self.usual, every, "&& resuming on", second]
        yield how, load_results(self.campaign.results)


class GennTrial:
    comparisons = ("genn",)

    def __init__(self, python, campaign, seed):
        self.campaign, self.program = campaign, [TESTS / "random_pygenn.py", seed, "out"]
        campaign.model.write_text(as_gdl(random_network(seed, for_genn=True)))
        self.reference = self.run(f"CXX={campaign.genn_compiler}", python, "-B")

    def run(self, *launcher):
        shutil.rmtree(self.campaign.folder / "net_CODE", ignore_errors=True)
        return self.campaign.results_of("env", *launcher, *self.program)

    def genn(self):
        packages = f"PYTHONPATH={self.campaign.gennc.parent / 'site-packages'}"
        launcher = [packages, sys.executable, "-B", "-m", "gennc.pygenn"]
        yield [*launcher, *self.program], self.run(*launcher)


def first_fault(trial, comparison):
    try:
        for how, results in getattr(trial, comparison)():
            if names := differences(results, trial.reference):
                return f"{', '.join(names)} differ after {' '.join(map(str, how))}"
    except CommandError as error:
        return str(error)
    return None


def judge(kind_of_trial, campaign, seed):
    """For each comparison, what went wrong in it, or None."""
    try:
        trial = kind_of_trial(campaign, seed)
    except CommandError as error:
        return {"reference": str(error)}
    return {comparison: first_fault(trial, comparison) for comparison in trial.comparisons}


def parse_arguments():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("first", type=int, help="the first seed")
    parser.add_argument("count", type=int, help="the number of models")
    parser.add_argument("--gennc", type=Path, default=TESTS.parent / "build/gennc")
    parser.add_argument("--genn", type=Path, help="a Python that has PyGeNN, to compare with that")
    parser.add_argument("--ranks", action="store_true", help="compare the split by neuron instead")
    parser.add_argument("--thorough", action="store_true", help="build as `gennc run` does")
    parser.add_argument("--failures", type=Path, default=Path("failures"), help="for their GDL")
    return parser.parse_args()


def main():
    arguments, tally = parse_arguments(), Counter()
    kind = NeuronSplitTrial if arguments.ranks else BackEndTrial
    if arguments.genn:
        kind = partial(GennTrial, arguments.genn.absolute())
    with tempfile.TemporaryDirectory() as folder:
        campaign = Campaign(arguments.gennc.resolve(), Path(folder), arguments.thorough)
        for seed in range(arguments.first, arguments.first + arguments.count):
            for name, fault in judge(kind, campaign, seed).items():
                tally[name, "failed" if fault else "agreed"] += 1
                print(f"seed {seed} {name}: {fault or 'agrees'}", flush=True)
                if fault:
                    arguments.failures.mkdir(exist_ok=True)
                    shutil.copy(campaign.model, arguments.failures / f"{seed}.gdl")
    print(", ".join(f"{name}: {count} {outcome}" for (name, outcome), count in tally.items()))
    return any(outcome == "failed" for _, outcome in tally)


if __name__ == "__main__":
    sys.exit(main())
