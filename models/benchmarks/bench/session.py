"""Runs each workload repeatedly in gennc and its peers, and prints the rows of the tables."""

import os
import tempfile
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from . import growth, report
from .peers import Peer
from .processes import RunError
from .protocol import Measurement
from .routes import ROUTES, BuiltModel, Gennc
from .workloads import Workload

Entrant = tuple[Peer, int]  # with a number of threads


@dataclass(frozen=True)
class Session:
    gennc: Gennc
    routes: list[str]
    peers: dict[Peer, str]  # each with its Python
    repeats: int
    kept: Path | None  # holds the builds between runs

    @contextmanager
    def folder(self) -> Iterator[Path]:
        with tempfile.TemporaryDirectory() as scratch:
            yield Path(self.kept or scratch).absolute()

    def median(self, runs: list[Measurement]) -> Measurement:
        result = report.median(runs)
        if self.kept:
            result.seconds.pop("compile", None)
        return result

    def entrants(self, workload: Workload) -> list[Entrant]:
        most = self.gennc.threads or len(os.sched_getaffinity(0))
        able = [peer for peer in self.peers if workload.name in peer.workloads]
        return [(peer, threads) for peer in able for threads in sorted(peer.thread_counts(most))]

    def run_peers(
        self, runs: dict[Entrant, list[Measurement]], workload: Workload, folder: Path
    ) -> list[str]:
        """Adds a run for each entrant. One that fails, as for lack of memory, drops out."""
        failures = []
        for peer, threads in list(runs):
            try:
                runs[peer, threads].append(
                    peer.measure(self.peers[peer], workload, threads, folder)
                )
            except RunError as error:
                del runs[peer, threads]
                failures.append(f"{workload.name}: {error}")
        return failures

    def compare(self, workload: Workload) -> list[str]:
        """Prints the workload's rows, and returns what failed or disagrees."""
        by_route: dict[str, list[Measurement]] = defaultdict(list)
        by_entrant: dict[Entrant, list[Measurement]] = {e: [] for e in self.entrants(workload)}
        failures = []
        for _ in range(self.repeats):  # in turns, so that a drift in speed affects all alike
            with self.folder() as folder:
                model = BuiltModel(self.gennc, workload, folder)
                for route in self.routes:
                    by_route[route].append(model.measure(route))
                failures += self.run_peers(by_entrant, workload, folder)
            by_entrant = {entrant: by_entrant[entrant] for entrant in fastest(by_entrant)}
        ours = {ROUTES[route]: self.median(runs) for route, runs in by_route.items()}
        peers = {title(*entrant): self.median(runs) for entrant, runs in by_entrant.items()}
        print(*report.rows(workload.name, ours, peers), sep="\n", flush=True)
        return [*failures, *report.disagreements(workload, ours, peers)]

    def alone(self, workload: Workload) -> Measurement:
        with self.folder() as folder:
            model = BuiltModel(self.gennc, workload, folder)
            return self.median([model.measure("command") for _ in range(self.repeats)])

    def grow(self, workload: Workload, wanted: int) -> None:
        usual = self.alone(workload)
        print(growth.row(workload, 1, usual, usual), flush=True)
        factor = growth.affordable(wanted, usual.peak_mib)
        large = self.alone(growth.grown(workload, factor))
        print(growth.row(workload, factor, large, usual), flush=True)


def fastest(runs: dict[Entrant, list[Measurement]]) -> list[Entrant]:
    """Each peer with the number of threads that did best in the first round."""
    peers = dict.fromkeys(peer for peer, _ in runs)
    return [
        min((e for e in runs if e[0] is peer), key=lambda e: runs[e][0].seconds["simulate"])
        for peer in peers
    ]


def title(peer: Peer, threads: int) -> str:
    return peer.title if threads == 1 else f"{peer.title}, {threads} threads"
