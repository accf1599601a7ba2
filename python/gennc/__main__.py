"""`python -m gennc plot`."""

import argparse
import math
import sys
from dataclasses import fields
from pathlib import Path

from .compiler import build
from .errors import Error
from .results import read_results


def _definition(text: str) -> tuple[str, str]:
    name, _, value = text.partition("=")
    if not name or not value:
        raise argparse.ArgumentTypeError(f"takes NAME=VALUE, not `{text}`")
    return name, value


def _parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="python -m gennc")
    purpose = "draw a run's spikes, population rates and recorded variables"
    plot = parser.add_subparsers(required=True).add_parser("plot", help=purpose)
    add = plot.add_argument
    add("results", type=Path, help="a run's folder, or results/ for the latest run")
    add("names", nargs="*", default=[], help="populations and variables to draw (default: all)")
    add("-o", dest="output", type=Path, metavar="FILE", help="(default: the run's plot.png)")
    add("--show", action="store_true", help="open a window instead")
    add("--start", type=float, default=0.0, metavar="MS")
    add("--stop", type=float, metavar="MS")
    add("--bin", type=float, metavar="MS", help="for rates (default: a hundredth of the time)")
    add("--batch", type=int, default=0, metavar="N", help="the batch instance (default: 0)")
    add("--neurons", type=int, default=250, metavar="N", help="most rows of a population's raster")
    add("--model", type=Path, metavar="MODEL.gdl", help="the source of sizes and dt")
    add("-D", dest="defines", type=_definition, action="append", default=[], metavar="NAME=VALUE")
    add("-I", dest="import_paths", action="append", default=[], metavar="DIR")
    arguments = parser.parse_args()
    stop = sys.float_info.max if arguments.stop is None else arguments.stop
    if not 0 <= arguments.start < stop < math.inf:
        plot.error("--start must be 0 or more, and --stop a later time")
    if arguments.bin is not None and not 0 < arguments.bin < math.inf:
        plot.error("--bin must be above 0")
    if arguments.batch < 0 or arguments.neurons < 1:
        plot.error("--batch must be 0 or more, and --neurons 1 or more")
    if (arguments.defines or arguments.import_paths) and not arguments.model:
        plot.error("-D and -I need --model")
    return arguments


def _plot(arguments: argparse.Namespace) -> None:
    try:
        from matplotlib import pyplot
    except ModuleNotFoundError:
        sys.exit("error: plotting needs matplotlib: pip install matplotlib")
    from .plot import View, draw

    results = read_results(arguments.results)
    manifest = None
    if arguments.model:
        defines = dict(arguments.defines)
        manifest = build(arguments.model, "c", defines, arguments.import_paths).manifest
    elif results.spikes:
        print("note: sizes are estimated from the spikes; --model gives them", file=sys.stderr)
    view = View(**{field.name: getattr(arguments, field.name) for field in fields(View)})
    figure = pyplot.figure(layout="constrained")
    draw(figure, results, view, manifest)
    if arguments.show:
        if not figure.canvas.required_interactive_framework:
            sys.exit("error: matplotlib cannot open a window here; leave out --show")
        pyplot.show()
    else:
        output = arguments.output or results.folder / "plot.png"
        figure.savefig(output, format=output.suffix[1:] or "png")
        print(output)


def main() -> None:
    arguments = _parse_arguments()
    try:
        _plot(arguments)
    except (Error, OSError, ValueError) as error:
        sys.exit(str(error) if "error: " in str(error) else f"error: {error}")


if __name__ == "__main__":
    main()
