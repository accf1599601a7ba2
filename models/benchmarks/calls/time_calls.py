"""Times calls from Python and from C into one library, and prints a Markdown table of the best."""

import subprocess
import tempfile
import timeit
from pathlib import Path

import gennc

FOLDER = Path(__file__).resolve().parent
HEADERS = FOLDER.parents[2] / "runtime/include"
ROUNDS, CALLS = 50, 2000

# Each statement, and the call that does its work in calls.c.
STATEMENTS = {
    "sim.step()": "step",
    'sim.update("clear")': "update",
    'sim["P.V"]': "get",
    'sim.read("P.V", out=values)': "get",
    'sim["P.V"] = values': "set",
    'sim["P.V"] = 0.0': "set",
    "sim.time = 1.0": "set_time",
    'sim.spike_count("P")': "spike_count",
    'sim.spikes("P")': "get_spikes",
}


def time_c(library: Path) -> dict[str, float]:
    with tempfile.TemporaryDirectory() as folder:
        program = Path(folder) / "calls"
        inputs = [FOLDER / "calls.c", library]
        subprocess.run(["cc", "-O2", "-I", HEADERS, *inputs, "-lm", "-o", program], check=True)
        lines = subprocess.check_output([program], text=True).splitlines()
    return {name: float(time) for name, time in map(str.split, lines)}


def main() -> None:
    model = gennc.build(FOLDER / "calls.gdl")
    in_c = time_c(model.library)
    print("| Call | Python, µs | C, µs | Overhead, µs |\n|---|---|---|---|")
    with gennc.Simulation(model) as sim:
        names = {"sim": sim, "values": sim["P.V"]}
        for statement, call in STATEMENTS.items():
            seconds = timeit.repeat(statement, repeat=ROUNDS, number=CALLS, globals=names)
            python, c = 1e6 * min(seconds) / CALLS, in_c[call]
            print(f"| `{statement}` | {python:.2f} | {c:.2f} | {python - c:.2f} |")


if __name__ == "__main__":
    main()
