"""Times workloads in gennc and in the installed peers, and prints a Markdown table of medians.

A ratio is the best peer's figure over gennc's. The exit status is 1 if the results disagree.
"""

import argparse
import os
import sys
import tempfile
from collections import defaultdict
from pathlib import Path

from . import report
from .peers import PEERS, Peer
from .processes import RunError
from .protocol import Measurement
from .routes import ROUTES, BuiltModel, Gennc
from .workloads import SELECTIONS, Workload

TITLES = {"command": "gennc", "c": "gennc, C API", "python": "gennc, Python"}


def parse_arguments() -> tuple[argparse.Namespace, list[str]]:
    parser = argparse.ArgumentParser(
        description=__doc__,
        epilog="Other options, such as --arch, go to gennc.",
        allow_abbrev=False,
    )
    add = parser.add_argument
    add("--gennc", type=Path, default="gennc", help="the command to time (default: ./gennc)")
    add(
        "--workloads",
        nargs="+",
        choices=SELECTIONS,
        default=["standard"],
        metavar="NAME",
        help="suites or workloads: %(choices)s (default: standard)",
    )
    add(
        "--routes",
        nargs="+",
        choices=ROUTES,
        default=["command"],
        help="gennc run, or the C API or Python a step at a time (default: command)",
    )
    add("--peers", nargs="*", choices=PEERS, help="(default: all that are installed)")
    for name, peer in PEERS.items():
        variable = f"{name.upper()}_PYTHON"
        add(
            f"--{name}-python",
            default=os.environ.get(variable, sys.executable),
            metavar="PYTHON",
            help=f"a Python that has {peer.title} (default: ${variable}, or this one)",
        )
    add("--repeats", type=int, default=3, help="runs of each (default: 3)")
    add("--threads", type=int, default=0, help="gennc's threads, and the most that a peer gets")
    add("--length", type=float, default=1, help="a factor for the simulated time")
    add("--keep", type=Path, metavar="DIR", help="reuse builds in DIR, and so not time compilers")
    return parser.parse_known_args()


def installed_peers(arguments: argparse.Namespace) -> dict[Peer, str]:
    """Each with its Python."""
    found = {}
    for name in PEERS if arguments.peers is None else arguments.peers:
        peer, python = PEERS[name], getattr(arguments, f"{name}_python")
        if peer.is_in(python):
            found[peer] = python
        elif arguments.peers or python != sys.executable:
            raise RunError(f"{python} does not have {peer.title}; see --{name}-python")
    return found


class Session:
    def __init__(self, arguments: argparse.Namespace, options: list[str]) -> None:
        self.arguments = arguments
        self.gennc = Gennc(arguments.gennc.absolute(), options, arguments.threads)
        self.peers = installed_peers(arguments)

    def run_once(self, workload: Workload, folder: Path) -> dict[str, Measurement]:
        model = BuiltModel(self.gennc, workload, folder)
        runs = {TITLES[route]: model.measure(route) for route in self.arguments.routes}
        for peer, python in self.peers.items():
            if workload.name in peer.workloads:
                runs[peer.title] = peer.measure(python, workload, 1, folder)
        return runs

    def compare(self, workload: Workload) -> list[str]:
        """Prints the workload's rows, and returns what disagrees."""
        runs, kept = defaultdict(list), self.arguments.keep
        for _ in range(self.arguments.repeats):  # in turns, so that drift affects all alike
            with tempfile.TemporaryDirectory() as scratch:
                for title, run in self.run_once(workload, Path(kept or scratch).absolute()).items():
                    if kept:
                        run.seconds.pop("compile", None)
                    runs[title].append(run)
        peers = {title: report.median(repeats) for title, repeats in runs.items()}
        ours = {TITLES[route]: peers.pop(TITLES[route]) for route in self.arguments.routes}
        print(*report.rows(workload.name, ours, peers), sep="\n", flush=True)
        return list(report.disagreements(workload, ours, peers))


def main() -> None:
    arguments, options = parse_arguments()
    chosen = [w.lengthened(arguments.length) for n in arguments.workloads for w in SELECTIONS[n]]
    try:
        session = Session(arguments, options)
        print(report.HEADING)
        problems = [problem for workload in chosen for problem in session.compare(workload)]
    except (RunError, OSError) as error:
        sys.exit(str(error))
    if problems:
        sys.exit("\n".join(["\nThese results disagree:", *problems]))
