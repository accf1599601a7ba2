"""The suite's options, fixtures and closing line. tests/README.md says how to run it."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

pytest.register_assert_rewrite("harness")

from harness import CUDA, ROOT, Workspace  # noqa: E402


def pytest_addoption(parser):
    add = parser.getgroup("gennc").addoption
    add("--gennc", type=Path, default=ROOT / "build/gennc", help="the gennc to test")
    add("--gpu", action="store_true", help="run CUDA on a real device, not the SIMT executor")
    add("--require-nvcc", action="store_true", help="fail, not skip, where there is no nvcc")
    add("--require-mpi", action="store_true", help="fail, not skip, where there is no mpirun")
    add("--update-golden", action="store_true", help="rewrite the golden files")


def build_tree_of(config):
    return config.getoption("gennc").resolve().parent


def has_package(config):
    return (build_tree_of(config) / "site-packages/gennc").exists()


def pytest_configure(config):
    """Makes `import gennc` find the package of the build tree, in the tests and their children."""
    packages = str(build_tree_of(config) / "site-packages")
    sys.path.insert(0, packages)
    os.environ["PYTHONPATH"] = os.pathsep.join(filter(None, [packages, os.getenv("PYTHONPATH")]))
    os.environ["PYTHONDONTWRITEBYTECODE"] = "1"
    os.environ.setdefault("GENNC_CACHE", str(build_tree_of(config) / "tests/cache"))


def pytest_ignore_collect(collection_path, config):
    needs_package = collection_path.name.startswith(("test_python", "test_pygenn"))
    return True if needs_package and not has_package(config) else None


def pytest_collection_modifyitems(config, items):
    unwanted = "executor" if config.getoption("gpu") else "gpu"
    items[:] = [item for item in items if not item.get_closest_marker(unwanted)]


def pytest_runtest_setup(item):
    for mark, program in (("nvcc", "nvcc"), ("mpi", "mpirun")):
        if item.get_closest_marker(mark) and not shutil.which(program):
            give_up = pytest.fail if item.config.getoption(f"require_{mark}") else pytest.skip
            give_up(f"there is no {program} on PATH")


def pytest_unconfigure(config):
    reporter = config.pluginmanager.get_plugin("terminalreporter")
    if reporter and reporter.stats and not hasattr(config, "workerinput"):
        passed, failed, errors = (
            len(reporter.stats.get(outcome, ())) for outcome in ("passed", "failed", "error")
        )
        if not has_package(config):
            reporter.write_line("The Python package was not built, so its tests were left out.")
        reporter.write_line(f"{passed} passed, {failed + errors} failed")


@pytest.fixture(scope="session")
def build_tree(pytestconfig):
    return build_tree_of(pytestconfig)


@pytest.fixture
def gennc(pytestconfig, tmp_path):
    environment = {
        "GENNC_CACHE": os.environ["GENNC_CACHE"],
        "GENNC_CUDA_EMULATE": "0" if pytestconfig.getoption("gpu") else "1",
    }
    return Workspace(pytestconfig.getoption("gennc").resolve(), tmp_path, environment)


@pytest.fixture(scope="session", autouse=True)
def preloaded():
    """What a sanitized build preloads into Python. Compilers must not inherit it."""
    return os.environ.pop("LD_PRELOAD", "")


@pytest.fixture
def python(gennc, preloaded):
    """Runs Python in the workspace. To load CUDA built for the executor, it must be `sanitized`."""

    def run(*arguments, status=0, sanitized=False):
        libraries = preloaded
        if sanitized and gennc.environment["GENNC_CUDA_EMULATE"] == "1":
            libraries = subprocess.getoutput("c++ -print-file-name=libasan.so") + " libstdc++.so.6"
        env = {"LD_PRELOAD": libraries, "ASAN_OPTIONS": "exitcode=99:detect_leaks=0"}
        return gennc.execute(sys.executable, *arguments, status=status, env=env)

    return run


@pytest.fixture(params=["c", pytest.param("cuda", marks=pytest.mark.cuda)])
def backend(request):
    """The options that select each back end in turn."""
    return CUDA if request.param == "cuda" else ()
