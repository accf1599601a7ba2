"""Runs a Python program in which `import pygenn` gives gennc.pygenn."""

import argparse
import os
import sys
from pathlib import Path

from .backends import DEFAULT_VARIABLE


def main() -> None:
    parser = argparse.ArgumentParser(
        prog="python -m gennc.pygenn",
        usage="%(prog)s [--backend c|cuda] (SCRIPT | -m MODULE | -c CODE) [ARGUMENT ...]",
        description=__doc__,
    )
    parser.add_argument("--backend", choices=("c", "cuda"), help="for models that name none")
    words = sys.argv[1:]
    first = words[0] if words else ""
    own = 2 if first == "--backend" else 1 if first.startswith(("--", "-h")) else 0
    backend, program = parser.parse_args(words[:own]).backend, words[own:]
    if not program:
        parser.error("there is no program to run")

    # The environment carries both choices into any process that the program starts.
    shim = str(Path(__file__).with_name("shim"))
    os.environ["PYTHONPATH"] = os.pathsep.join(filter(None, [shim, os.getenv("PYTHONPATH")]))
    if backend:
        os.environ[DEFAULT_VARIABLE] = backend
    os.execv(sys.executable, [sys.executable, *program])


if __name__ == "__main__":
    main()
