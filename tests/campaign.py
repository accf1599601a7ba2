"""Compares the back ends on random networks, or gennc with GeNN. See tests/README.md."""

import argparse
import random
import shlex
import shutil
import sys
import tempfile
from collections import Counter
from functools import cached_property, partial
from pathlib import Path

import numpy as np

from networks import as_gdl
from quick_build import CommandError, QuickBuilder, execute
from random_networks import random_network

TESTS = Path(__file__).resolve().parent
PLAIN = ["lanes=one", "targets=wide", "bitmask=rows", "storage=apart", "delivery=on_arrival"]
PLAIN += ["fusion=apart"]
C_STRATEGIES = {
    "lanes": ["vector", "vector", "batch"],
    "targets": ["narrow", "wide"],
    "bitmask": ["bits", "rows"],
    "storage": ["joined", "apart"],
    "delivery": ["when_due", "on_arrival"],
    "fusion": ["thread", "apart"],
}
CUDA_STRATEGIES = {
    "bitmask": ["bits", "rows"],
    "delivery": ["by_source", "by_target", "by_target"],
    "neuron_reduction": ["thread", "sub_warp", "warp", "block", "multi_block"],
    "batch_reduction": ["columns", "split"],
    "fusion": ["block", "apart"],
    "launch": ["graph", "persistent", "window"],
}
GENN_HEADERS = ["algorithm", "chrono", "iostream", "random"]


def strategy_options(choices):
    return [f"--strategy={choice}" for choice in choices]


def some_strategies(generator, decisions):
    forced = [decision for decision in decisions if generator.random() < 0.35]
    return strategy_options(f"{name}={generator.choice(decisions[name])}" for name in forced)


def load_results(folder):
    return {file.stem: np.load(file) for file in sorted(folder.glob("*.npy"))}


def differences(results, reference):
    assert reference
    names = sorted(results.keys() | reference.keys())
    return [name for name in names if not np.array_equal(results.get(name), reference.get(name))]


class Campaign:
    """Each comparison yields (what was compared, how to repeat it, the results that differ)."""

    def __init__(self, gennc, folder, is_thorough=False):
        self.gennc, self.folder, self.is_thorough = gennc, folder, is_thorough
        self.model = folder / "model.gdl"

    def results_of(self, *command, env=None):
        shutil.rmtree(self.folder / "out", ignore_errors=True)
        (self.folder / "out").mkdir()
        execute(*command, cwd=self.folder, env=env)
        return load_results(self.folder / "out")

    def runner(self, purpose, options, arch="native", compiler=None):
        """Builds the model, and returns a function that runs it."""
        environment = {"GENNC_CUDA_EMULATE": "1", "CC": compiler or "cc"}
        if self.is_thorough:
            command = [self.gennc, "run", self.model, *options, f"--arch={arch}"]
        else:
            builder = QuickBuilder(self.gennc, self.folder / purpose)
            command = [builder.build(self.model, options, arch, compiler)]

        def run(*arguments, env=None):
            return self.results_of(
                *command, "--results=out", *arguments, env=environment | (env or {})
            )

        return run

    def optimised(self, generator):
        options = some_strategies(generator, C_STRATEGIES)
        arch = generator.choice(["native"] * 4 + ["x86-64-v3", "x86-64"])
        compiler = generator.choice(["cc", "cc", "cc", "clang"])
        run = self.runner("optimised", options, arch, compiler)
        for threads in (1, 2, generator.choice([3, 4, 5, 8])):
            how = f"CC={compiler} --arch={arch} {' '.join(options)} --threads={threads}"
            yield how, run(f"--threads={threads}")

    def cuda(self, generator):
        options = ["--backend", "cuda", *some_strategies(generator, CUDA_STRATEGIES)]
        order = str(generator.randrange(1000))
        run = self.runner("cuda", options)
        yield f"GENNC_SIMT_SEED={order} {' '.join(options)}", run(env={"GENNC_SIMT_SEED": order})

    def back_ends(self, seed):
        """The reference, and for each comparison a function that yields (options, results)."""
        self.model.write_text(as_gdl(random_network(seed)))
        reference = self.runner("reference", strategy_options(PLAIN))("--threads=1")
        rivals = {"optimised": self.optimised, "cuda": self.cuda}
        return reference, {name: partial(run, random.Random(seed)) for name, run in rivals.items()}

    @cached_property
    def genn_compiler(self):
        """Most of GeNN's time would go on the standard headers."""
        header, compiler = self.folder / "standard.h", ["g++", "-w", "-fwrapv"]
        header.write_text("".join(f"#include <{name}>\n" for name in GENN_HEADERS))
        execute(*compiler, "-std=c++11", "-fPIC", header, cwd=self.folder)
        return {"CXX": shlex.join([*compiler, "-include", str(header)])}

    def peers(self, genn_python, seed):
        self.model.write_text(as_gdl(random_network(seed, for_genn=True)))
        program = [TESTS / "random_pygenn.py", seed, "out"]
        shutil.rmtree(self.folder / "net_CODE", ignore_errors=True)
        reference = self.results_of(genn_python, "-B", *program, env=self.genn_compiler)
        shutil.rmtree(self.folder / "net_CODE")

        def in_gennc():
            packages = {"PYTHONPATH": str(self.gennc.parent / "site-packages")}
            launcher = [sys.executable, "-B", "-m", "gennc.pygenn"]
            yield "gennc.pygenn", self.results_of(*launcher, *program, env=packages)

        return reference, {"genn": in_gennc}


def judge(prepare, seed):
    """Yields each comparison's name and what went wrong in it, if anything did."""
    try:
        reference, rivals = prepare(seed)
    except CommandError as error:
        yield "reference", str(error)
        return
    for name, rival in rivals.items():
        try:
            wrong = ((how, differences(results, reference)) for how, results in rival())
            yield name, next((f"{how}: {' '.join(names)}" for how, names in wrong if names), None)
        except CommandError as error:
            yield name, str(error)


def parse_arguments():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("first", type=int, help="the first seed")
    parser.add_argument("count", type=int, help="the number of models")
    parser.add_argument("--gennc", type=Path, default=TESTS.parent / "build/gennc")
    parser.add_argument("--genn", type=Path, help="a Python that has PyGeNN, to compare with that")
    parser.add_argument("--thorough", action="store_true", help="build as `gennc run` does")
    parser.add_argument("--failures", type=Path, default=Path("failures"), help="for their GDL")
    return parser.parse_args()


def main():
    arguments, tally = parse_arguments(), Counter()
    with tempfile.TemporaryDirectory() as folder:
        campaign = Campaign(arguments.gennc.resolve(), Path(folder), arguments.thorough)
        genn = arguments.genn and arguments.genn.absolute()
        prepare = partial(campaign.peers, genn) if genn else campaign.back_ends
        for seed in range(arguments.first, arguments.first + arguments.count):
            for name, fault in judge(prepare, seed):
                tally[name, "failed" if fault else "agreed"] += 1
                print(f"seed {seed} {name}: {fault or 'agrees'}", flush=True)
                if fault:
                    arguments.failures.mkdir(exist_ok=True)
                    shutil.copy(campaign.model, arguments.failures / f"{seed}.gdl")
    print(", ".join(f"{name}: {count} {outcome}" for (name, outcome), count in tally.items()))
    return any(outcome == "failed" for _, outcome in tally)


if __name__ == "__main__":
    sys.exit(main())
