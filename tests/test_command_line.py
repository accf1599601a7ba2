"""gennc's options, output folders, dependency files and cache, as users meet them."""

import json
import os
import shlex

import pytest

pytestmark = pytest.mark.quick

NET = """
const N = 2;
neuron_model Cell { var int n = 0; sim { n += N; } }
population P : 1 of Cell();
run { step(3); print(P.n); }
"""
SAVING = NET.replace("print", "save")
BROKEN = NET.replace("n += N", "n += M")
AWKWARD = 'it\'s "$(odd)" `too` #1&%é'


@pytest.fixture(autouse=True)
def net(gennc):
    return gennc.write("net.gdl", NET)


def contents(folder):
    return {p.relative_to(folder): p.read_bytes() for p in folder.rglob("*") if p.is_file()}


def times(folder):
    return {p.relative_to(folder): p.stat().st_mtime_ns for p in folder.rglob("*") if p.is_file()}


def age(folder):
    """Makes every file an hour older, so that any later write shows, however coarse the clock."""
    for path, time in times(folder).items():
        os.utime(folder / path, ns=(time - 3600 * 10**9,) * 2)


def test_help_and_version(gennc):
    assert gennc("--help").stdout.startswith("Usage: gennc")
    assert gennc("--version").stdout.startswith("gennc ")


@pytest.mark.parametrize(
    ("arguments", "said"),
    [
        ("", "no model file"),
        ("net.gdl", "-o DIR"),
        ("rnu net.gdl", "did you mean `run`"),
        ("run net.gdl other.gdl", "one model file"),
        ("run net.gdl --bakend c", "did you mean `--backend`"),
        ("run net.gdl --backend opencl", "opencl"),
        ("run net.gdl --threads many", "many"),
        ("run net.gdl --threads 0", "--threads"),
        ("run net.gdl --seed -1", "--seed"),
        ("run net.gdl -o out", "-o"),
        ("check net.gdl --seed 1", "--seed"),
        ("check net.gdl -D N", "NAME=VALUE"),
        ("check net.gdl --strategy lanes=two", "lanes=batch|vector|one"),
        ("net.gdl -o out -MP", "-MD"),
        ("net.gdl -o out --arch 'a;b'", "--arch"),
        ("net.gdl -o", "needs a value"),
    ],
)
def test_wrong_usage(gennc, arguments, said):
    result = gennc(*shlex.split(arguments), status=2)
    assert said in result.stderr
    assert result.stdout == ""
    assert [path.name for path in gennc.folder.iterdir()] == ["net.gdl"]


def test_unreadable_model_and_unknown_constant(gennc):
    assert "absent.gdl" in gennc("check", "absent.gdl", status=1).stderr
    assert "NN" in gennc("check", "net.gdl", "-DNN=3", status=1).stderr


def test_only_the_model_writes_to_standard_output(gennc):
    result = gennc("run", "net.gdl")
    assert result.stdout == "P.n = [6]\n"
    assert "3 steps" in result.stderr
    checked = gennc("check", "net.gdl")
    assert checked.stdout + checked.stderr == ""
    assert [path.name for path in gennc.folder.iterdir()] == ["net.gdl"]


def test_folder_builds_program_and_libraries(gennc):
    gennc("net.gdl", "-o", "deep/out")
    built = gennc.execute("make", "-s", "-C", "deep/out", "CFLAGS=-Wall -Wextra")
    assert built.stdout + built.stderr == ""
    out = gennc.folder / "deep/out"
    assert {"libnet.a", "libnet.so", "net.h"} <= {path.name for path in out.iterdir()}
    assert "P.n" in json.dumps(json.loads((out / "net.json").read_text()))
    assert gennc.execute(out / "net", "--quiet").stdout == "P.n = [6]\n"


@pytest.mark.parametrize("name", ["all", "clean", "main", "model"])
def test_model_named_like_a_target(gennc, name):
    assert gennc.run(f"model {name} {{}} {NET}").stdout == "P.n = [6]\n"


@pytest.mark.parametrize("target", ["c", "cuda"])
def test_output_is_deterministic(gennc, target):
    gennc.write("elsewhere/net.gdl", NET)
    gennc("net.gdl", "-o", "a", "--backend", target)
    gennc("net.gdl", "-o", "../b", "--backend", target, cwd=gennc.folder / "elsewhere")
    assert contents(gennc.folder / "a") == contents(gennc.folder / "b")


def test_only_changed_files_are_rewritten(gennc):
    out = gennc.folder / "out"
    gennc("net.gdl", "-o", out)
    gennc.execute("make", "-C", out)
    age(out)
    old_times, old_contents = times(out), contents(out)
    gennc("net.gdl", "-o", out)
    assert times(out) == old_times
    gennc.execute("make", "-q", "-C", out)

    gennc("net.gdl", "-o", out, "-DN=5")
    changed = {path for path, text in contents(out).items() if text != old_contents[path]}
    assert changed == {path for path, time in times(out).items() if time != old_times[path]}
    gennc.execute("make", "-C", out)
    assert gennc.execute(out / "net").stdout == "P.n = [15]\n"


def test_stale_files_go_and_foreign_files_stay(gennc):
    gennc("net.gdl", "-o", "out", "--backend", "cuda")
    for folder in ("out", "fresh"):
        gennc.write(f"{folder}/notes.txt", "mine")
        gennc.write(f"{folder}/model-src/extra.c", "mine")
        gennc("net.gdl", "-o", folder)
    assert contents(gennc.folder / "out") == contents(gennc.folder / "fresh")
    assert (gennc.folder / "out/model-src/extra.c").read_text() == "mine"


@pytest.mark.parametrize("name", ["Makefile", "net.h", "net", "model-src/step.c"])
def test_foreign_file_is_never_overwritten(gennc, name):
    gennc.write(f"out/{name}", "mine")
    before = contents(gennc.folder)
    assert name in gennc("net.gdl", "-o", "out", "-MD", status=1).stderr
    assert contents(gennc.folder) == before


def test_edited_file_is_never_overwritten(gennc):
    gennc("net.gdl", "-o", "out")
    gennc.write("out/net.h", "// my edit")
    before = contents(gennc.folder)
    assert "net.h" in gennc("net.gdl", "-o", "out", "-DN=5", status=1).stderr
    assert contents(gennc.folder) == before


def test_an_error_leaves_no_partial_output(gennc):
    gennc("net.gdl", "-o", "out")
    gennc.write("broken.gdl", BROKEN)
    before = contents(gennc.folder)
    gennc("broken.gdl", "-o", "out", "-MD", status=1)
    gennc("broken.gdl", "-o", "new/out", status=1)
    gennc("net.gdl", "-o", "new/out", "-MD", "-MF", "net.gdl/impossible", status=1)
    gennc("net.gdl", "-o", "new/out", "-MD", "-MF", "broken.gdl", status=1)
    gennc("net.gdl", "-o", "net.gdl", status=1)
    assert contents(gennc.folder) == before
    assert not (gennc.folder / "new").exists()


def test_dependency_file_drives_a_makefile(gennc):
    part = "my parts/a #1 $x.gdl"
    gennc.write(part, "const A = 1;")
    gennc.write("net.gdl", f'import "{part}";{NET}')
    gennc.write(
        "Makefile",
        'all: ; @:\nout/net.d: ; @echo compiling && "$$GENNC" net.gdl -o out -MD -MP\n'
        "include out/net.d\n",
    )

    def compiles_once_then_rests():
        make = ("make", "--no-print-directory")
        said = [gennc.execute(*make, env={"GENNC": str(gennc.program)}).stdout for _ in range(2)]
        age(gennc.folder)
        return said == ["compiling\n", ""]

    assert compiles_once_then_rests()
    gennc.write(part, "const A = 1; // changes no output")
    assert compiles_once_then_rests()
    (gennc.folder / part).unlink()
    gennc.write("net.gdl", NET)
    assert compiles_once_then_rests()


def test_printing_dependencies_generates_nothing(gennc):
    assert gennc("net.gdl", "-M", "-MT", "goal").stdout.split() == ["goal:", "net.gdl"]
    assert [path.name for path in gennc.folder.iterdir()] == ["net.gdl"]


def test_awkward_paths_stay_text(gennc):
    gennc.write(f"{AWKWARD}/*/v.csv", "4\n")
    source = SAVING.replace("Cell();", 'Cell(n = file("*/v.csv"));').replace("N;", "N / (n > 0);")
    model = gennc.write(f"{AWKWARD}/2 nets.gdl", source)
    gennc("run", model, "--results", f"{AWKWARD} 1", env={"GENNC_CACHE": f"{AWKWARD} cache"})
    assert (gennc.folder / f"{AWKWARD} 1/P.n.npy").exists()
    gennc(model, "-o", f"{AWKWARD} out", "-MD")
    gennc.execute("make", "-C", f"{AWKWARD} out")

    gennc.write(f"{AWKWARD}/*/v.csv", "0\n")
    assert gennc("run", model, status=1).stderr.startswith(f"{model}:3:")


def test_results_folders(gennc):
    gennc.write("net.gdl", SAVING)
    for _ in range(2):
        gennc("run", "net.gdl")
    saved = sorted(gennc.folder.glob("results/*/P.n.npy"))
    assert [path.parent.name for path in saved] == ["0001", "0002"]

    gennc.write("results/0001/notes.txt", "mine")
    before = contents(gennc.folder)
    again = ("run", "net.gdl", "-DN=5", "--results", "results/0001")
    assert "--overwrite" in gennc(*again, status=1).stderr
    assert contents(gennc.folder) == before
    gennc(*again, "--overwrite")
    assert saved[0].read_bytes() != saved[1].read_bytes()
    assert (gennc.folder / "results/0001/notes.txt").read_text() == "mine"
