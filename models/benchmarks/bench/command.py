"""Times workloads in gennc and in the installed peers, and prints a Markdown table of medians.

A ratio is the best peer's figure over gennc's. The exit status is 1 if runs fail or disagree.
"""

import argparse
import os
import sys
from pathlib import Path

from . import growth, report
from .peers import PEERS, Peer
from .processes import RunError
from .routes import ROUTES, Gennc
from .session import Session
from .workloads import SELECTIONS, SUITES, Workload


def count(text: str) -> int:
    if (number := int(text)) < 1:
        raise ValueError(text)
    return number


def make_parser() -> argparse.ArgumentParser:
    epilog = "Other options, such as --arch=x86-64-v3 or --backend=cuda, go to gennc."
    parser = argparse.ArgumentParser(description=__doc__, epilog=epilog, allow_abbrev=False)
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
    add("--peers", nargs="*", choices=PEERS, help="these, or none (default: all that are found)")
    for name, peer in PEERS.items():
        variable = f"{name.upper()}_PYTHON"
        add(
            f"--{name}-python",
            default=os.environ.get(variable),
            metavar="PYTHON",
            help=f"a Python that has {peer.title} (default: ${variable}, or this one)",
        )
    add("--repeats", type=count, default=3, metavar="N", help="runs of each (default: 3)")
    add("--threads", type=count, metavar="N", help="gennc's threads, and the most for a peer")
    add("--length", type=float, default=1, metavar="X", help="multiplies the simulated time")
    add("--keep", type=Path, metavar="DIR", help="reuses builds in DIR, and leaves out their time")
    add(
        "--grow",
        type=count,
        metavar="N",
        help="compares gennc with itself on N times the neurons, or as many as memory holds",
    )
    return parser


def find_peers(arguments: argparse.Namespace) -> dict[Peer, str]:
    found = {}
    for name in PEERS if arguments.peers is None else arguments.peers:
        peer, named = PEERS[name], getattr(arguments, f"{name}_python")
        python = named or sys.executable
        if os.sep in python:  # a peer runs in another folder
            python = str(Path(python).absolute())
        if peer.is_in(python):
            found[peer] = python
        elif named or arguments.peers:
            raise RunError(f"{python} does not have {peer.title}; see --{name}-python")
        else:
            print(f"{peer.title} is left out; see --{name}-python.", file=sys.stderr)
    return found


def compare(session: Session, workloads: list[Workload]) -> None:
    print(report.TABLE.heading())
    if problems := [problem for workload in workloads for problem in session.compare(workload)]:
        raise RunError("\n".join(["\nThese runs failed or disagree:", *problems]))


def grow(session: Session, workloads: list[Workload], factor: int) -> None:
    if not {w.name for w in workloads} <= {w.name for w in SUITES["standard"]}:
        raise RunError("--grow takes only the standard workloads")
    print(growth.TABLE.heading())
    for workload in workloads:
        session.grow(workload, factor)


def main() -> None:
    arguments, options = make_parser().parse_known_args()
    chosen = [w.lengthened(arguments.length) for n in arguments.workloads for w in SELECTIONS[n]]
    gennc = Gennc(arguments.gennc.absolute(), options, arguments.threads or 0)
    try:
        peers = {} if arguments.grow else find_peers(arguments)
        session = Session(gennc, arguments.routes, peers, arguments.repeats, arguments.keep)
        if arguments.grow:
            grow(session, chosen, arguments.grow)
        else:
            compare(session, chosen)
    except (RunError, OSError) as error:
        sys.exit(str(error))
