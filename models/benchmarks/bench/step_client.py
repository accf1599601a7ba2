"""Does what step_client.c does through the Python package, which has no hook in the run block."""

import json
import sys
from pathlib import Path

import gennc

from .protocol import Measurement


def main() -> None:
    order = json.loads(sys.argv[1])
    build = gennc.Build(Path(order["library"]), order["manifest"])
    defines, measurement = order["defines"], Measurement()
    with measurement.timing("construct"):
        sim = gennc.Simulation(build, threads=order["threads"] or None, results=order["results"])
    with sim:
        with measurement.timing("simulate"):
            for _ in range(round(defines.get("DURATION", 0) / build.manifest["dt"])):
                sim.step()
            for _ in range(defines.get("REPEATS", 0)):
                sim.update(*build.manifest["update_groups"])
            sim.flush()
        for name in order["printed"]:
            print(name, "=", sim[name].tolist())
    measurement.send()


if __name__ == "__main__":
    main()
