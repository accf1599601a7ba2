"""The cache of `gennc run` and `gennc build`: what it reuses, notices and survives."""

import json
import os
import signal
import subprocess
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from harness import SANITIZER_OPTIONS

NET = """
import "part.gdl";
const STEPS = 3;
const LINES = 0;
neuron_model Cell { var int n = 0; sim { n += N; } }
population P : 1 of Cell();
run { step(STEPS); print(P.n); for (int i = 0; i < LINES; i++) printf("%d\\n", i); }
"""
# Notes what it is asked to make, and first runs any script of that name.
COMPILER = """#!/bin/sh
case " $* " in *" -E "*) exec cc "$@" ;; esac
for made; do :; done
made=$(basename "$made")
echo "$made" >>"$WORKSPACE/made"
if [ -f "$WORKSPACE/before-$made" ]; then . "$WORKSPACE/before-$made"; fi
exec cc "$@"
"""
EVERYTHING = {"step.o", "init.o", "model.o", "calls.o", "host.o", "main.o", "net"}
LONG_AGO = 10**9


class Cache:
    """An empty cache, and a compiler that tells what it made."""

    def __init__(self, gennc):
        self.gennc = gennc
        self.folder = gennc.folder / "cache"
        self.compiler = gennc.write("compiler", COMPILER)
        self.compiler.chmod(0o755)
        gennc.write("net.gdl", NET)
        gennc.write("part.gdl", "const N = 2;")
        gennc.environment |= {
            "GENNC_CACHE": str(self.folder),
            "WORKSPACE": str(gennc.folder),
            "CC": str(self.compiler),
            "CFLAGS": "-O0",
        }

    def run(self, *options, status=0, **variables):
        return self.gennc("run", "net.gdl", "--quiet", *options, status=status, env=variables)

    def start(self, *options):
        return subprocess.Popen(
            [self.gennc.program, "run", "net.gdl", "--quiet", *options],
            cwd=self.gennc.folder,
            env=os.environ | SANITIZER_OPTIONS | self.gennc.environment,
            stdout=subprocess.PIPE,
            text=True,
        )

    def made(self):
        """What the compiler has made since the last call."""
        log = self.gennc.folder / "made"
        names = log.read_text().split() if log.exists() else []
        log.unlink(missing_ok=True)
        assert len(names) == len(set(names))
        return set(names)

    def programs(self):
        return set(self.folder.glob("*/net"))


@pytest.fixture
def cache(gennc):
    return Cache(gennc)


def test_only_what_has_changed_is_built(gennc, cache):
    with ThreadPoolExecutor() as pool:
        assert {result.stdout for result in pool.map(cache.run, ["--seed=1"] * 3)} == {
            "P.n = [6]\n"
        }
    assert cache.made() == EVERYTHING
    cache.run("--seed=7", "--threads=2")
    assert cache.made() == set()

    assert cache.run("-DSTEPS=4").stdout == "P.n = [8]\n"
    assert cache.made() - {"model.o"} == {"host.o", "net"}
    gennc.write("part.gdl", "const N = 5;")
    assert cache.run().stdout == "P.n = [15]\n"
    assert cache.made() - {"model.o"} == {"step.o", "net"}

    library = Path(gennc("build", "net.gdl").stdout.removesuffix("\n"))
    assert cache.made() == {"libnet.so"}
    assert library.with_name("net") in cache.programs()
    assert json.loads(library.with_name("net.json").read_text())["name"] == "net"
    assert gennc("build", "net.gdl").stdout == f"{library}\n"
    assert cache.made() == set()


def test_other_tools_flags_or_runtime_build_anew(gennc, cache):
    cache.run()
    cache.made()
    gennc.write("before-step.o", "exit 1")

    def is_rebuilt(*options, **variables):
        assert "building `net` failed" in cache.run(*options, status=1, **variables).stderr
        return "step.o" in cache.made()

    assert is_rebuilt(CFLAGS="-O0 -g")
    assert is_rebuilt(LDFLAGS="-s")
    assert is_rebuilt("--arch=other")
    gennc.write("tools/ld", "")
    assert is_rebuilt(PATH=f"{os.environ['PATH']}:{gennc.folder}/tools")

    usual = gennc.program
    gennc.program = gennc.folder / "later-gennc"
    gennc.program.write_bytes(
        usual.read_bytes().replace(b"// Vectors of LANES", b"// vectors of LANES")
    )
    gennc.program.chmod(0o755)
    assert is_rebuilt()
    gennc.program = usual

    assert cache.run().stdout == "P.n = [6]\n"
    os.utime(cache.compiler, (LONG_AGO, LONG_AGO))
    assert is_rebuilt()


def test_the_compiler_of_a_killed_run_spoils_nothing(gennc, cache):
    for pipe in ("started", "go", "spoilt"):
        os.mkfifo(gennc.folder / pipe)
    # It writes its object only once the next run has made all of its own.
    gennc.write(
        "before-step.o",
        """rm "$WORKSPACE/before-step.o"; here=$PWD
        : >"$WORKSPACE/started"; : <"$WORKSPACE/go"
        echo half >"$here/model-obj/step.o"; : >"$WORKSPACE/spoilt"; exit 1""",
    )
    with cache.start() as victim:
        gennc.execute("cat", "started")
        victim.kill()
    assert victim.returncode == -signal.SIGKILL
    gennc.write("before-net", ': >"$WORKSPACE/go"; : <"$WORKSPACE/spoilt"')
    assert cache.run().stdout == "P.n = [6]\n"
    (program,) = cache.programs()
    assert {path.name for path in program.parent.iterdir()} == {"net", "net.json", "entry.lock"}


def test_a_full_disk_or_a_damaged_file_does_no_lasting_harm(gennc, cache):
    limited = 'trap "" XFSZ; ulimit -f 8; exec "$0" run net.gdl'
    refused = gennc.execute("sh", "-c", limited, gennc.program, status=1).stderr
    assert "File too large" in refused
    assert "GENNC_CACHE" in refused
    full = gennc.write("before-net", "echo half >net; cp net /dev/full; exit")
    assert "No space left" in cache.run(status=1, LC_ALL="C").stderr
    full.unlink()
    assert cache.run().stdout == "P.n = [6]\n"

    for path in (*cache.programs(), *cache.folder.glob("*.o")):
        path.write_bytes(b"")
    assert cache.run().stdout == "P.n = [6]\n"
    for path in cache.folder.glob("*.o"):
        path.write_bytes(path.read_bytes()[:100])
    cache.run("-DSTEPS=1", status=1)
    assert cache.run("-DSTEPS=1").stdout == "P.n = [2]\n"


def test_eviction_spares_running_programs_and_foreign_files(gennc, cache):
    cache.run()
    (idle,) = cache.programs()
    with cache.start("-DLINES=100000") as running:  # until its output is read
        assert running.stdout.readline() == "P.n = [6]\n"
        (in_use,) = cache.programs() - {idle}
        foreign = [gennc.write(f"cache/{name}", "mine") for name in ("notes.o", "a/entry.lock")]
        abandoned = gennc.write(f"cache/{'e' * 32}.evicted/net", "")
        old_objects = list(cache.folder.glob("*.o"))
        for path in cache.folder.rglob("*"):
            os.utime(path, (LONG_AGO, LONG_AGO))
        large = gennc.write(f"cache/{'f' * 32}/entry.lock", "")
        os.truncate(large, 2**30)

        assert cache.run("-DSTEPS=1").stdout == "P.n = [2]\n"
        assert all(path.exists() for path in (in_use, large, *foreign))
        assert not idle.exists()
        assert not abandoned.exists()
        assert not all(path.exists() for path in old_objects)
        assert running.stdout.read().endswith("\n99999\n")
    assert running.returncode == 0


def test_unusable_cache(cache):
    assert "GENNC_CACHE" in cache.run(status=1, GENNC_CACHE="net.gdl").stderr
