"""Builds a model's program in a fraction of the usual time, for campaigns of thousands.

What is not under test goes through `clang -O0` with precompiled headers, and CUDA code is not
instrumented. One folder serves model after model.
"""

import os
import re
import subprocess
from hashlib import sha256
from itertools import takewhile
from pathlib import Path

SIMT = Path(__file__).resolve().parent / "simt"
FLAGS = ["-w", "-fPIC", "-fwrapv", "-ffp-contract=off", "-fno-strict-aliasing", "-fno-math-errno"]
FLAGS += ["-Igennc-runtime", "-isystem", SIMT / "include", "-D_GNU_SOURCE", "-DGENNC_SIMT"]
AS_CUDA = ["-std=c++17", "-DSIMT_FTZ=true", "-fdata-sections", "-fpch-instantiate-templates"]
TABLES = ("main", "model", "host")


class CommandError(Exception):
    pass


def execute(*command, cwd):
    words = [str(word) for word in command]
    inherited = {k: v for k, v in os.environ.items() if not k.startswith(("MAKE", "MFLAGS"))}
    how = {"cwd": cwd, "env": inherited, "capture_output": True, "text": True}
    try:
        result = subprocess.run(words, timeout=600, check=False, **how)
    except subprocess.TimeoutExpired as error:
        raise CommandError(str(error)) from error
    if result.returncode != 0:
        output = result.stdout + result.stderr
        raise CommandError(f"{' '.join(words)} exited with {result.returncode}:\n{output}")


class QuickBuilder:
    def __init__(self, gennc, folder):
        self.gennc, self.folder = gennc, folder

    def execute(self, *command):
        execute(*command, cwd=self.folder)

    def precompiled(self, prelude, language, flags):
        header = self.folder / f"{sha256(repr((prelude, flags)).encode()).hexdigest()[:16]}.h"
        compiled = header.with_suffix(".pch")
        if not compiled.exists():
            header.write_text(prelude)
            self.execute("clang", *flags, "-x", f"{language}-header", header, "-o", compiled)
        return compiled

    def compile(self, name, text, flags, language="c"):
        """The directives before the first line of code are the precompiled header."""
        lines = takewhile(lambda line: re.match(r"#|//|$", line), text.splitlines())
        prelude = "".join(line + "\n" for line in lines if line.startswith("#"))
        header = self.precompiled(prelude, language, FLAGS + flags)
        (self.folder / name).write_text(text)
        options = [*FLAGS, *flags, "-include-pch", header, "-x", language]
        self.execute("clang", *options, "-c", name, "-o", f"{name}.o")
        return f"{name}.o"

    def compile_kernels(self, source, arch):
        if source.suffix == ".cu":
            text = "#include <cuda_runtime.h>\n" + source.read_text()
            return self.compile(source.name, text, AS_CUDA, "c++")
        return self.compile(source.name, source.read_text(), [f"-march={arch}"])

    def cuda_runtime(self):
        for source in (self.folder / "gennc-runtime/cuda").glob("*.c"):
            compiled = self.folder / f"cuda-{source.stem}.o"
            if not compiled.exists():
                self.execute("clang", *FLAGS, "-O1", "-c", source, "-o", compiled)
            yield compiled

    def transport(self):
        compiled = self.folder / "transport.o"
        if not compiled.exists():
            self.execute("mpicc", *FLAGS, "-c", "gennc-runtime/mpi/transport.c", "-o", compiled)
        return compiled

    def build(self, model, options, arch="native", compiler=None):
        """With a `compiler`, the kernels of steps and updates are built as the Makefile has it."""
        execute(self.gennc, model, "-o", self.folder, *options, cwd=model.parent)
        sources = sorted((self.folder / "model-src").glob("*.c*"))
        tables = "".join(source.read_text() for source in sources if source.stem in TABLES)
        includes = "".join(re.findall(r"^#include.*\n", tables, re.MULTILINE))
        objects = [self.compile("tables.c", includes + tables, [])]
        for source in sources:
            if compiler and source.stem.startswith("step"):
                objects.append(f"model-obj/{source.stem}.o")
                self.execute("make", objects[-1], f"CC={compiler}", f"ARCH={arch}")
            elif source.stem not in TABLES:
                objects.append(self.compile_kernels(source, arch))
        objects += (self.folder / "gennc-runtime").glob("*.o")
        if "cuda" in options:
            nvcc = self.gennc.parent / "tests/simt/nvcc"
            self.execute(nvcc, *objects, *self.cuda_runtime(), "-o", "program")
        elif "--mpi" in options:
            self.execute("mpicc", *objects, self.transport(), "-pthread", "-lm", "-o", "program")
        else:
            self.execute("cc", *objects, "-pthread", "-lm", "-o", "program")
        return self.folder / "program"
