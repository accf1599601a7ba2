"""The C API, from a C program linked against a model's static and shared libraries."""

import pytest

from harness import CUDA, TESTS

# Reads the generated Makefile's settings, as docs/c-api.md tells users to.
CLIENT_RULES = """
include Makefile
client.o: client.c ; $(COMPILE) -Wall -Wextra -Werror -I. -c $< -o $@
static: client.o libwired.a ; $(LINK) $^ $(LIBS) -o $@
shared: client.o libwired.so ; $(LINK) $< -L. -lwired -o $@
"""


@pytest.mark.parametrize(
    "options",
    [
        pytest.param((), marks=pytest.mark.quick),
        ("--strategy=delivery=on_arrival",),
        pytest.param(CUDA, marks=pytest.mark.cuda),
        pytest.param((*CUDA, "--strategy=launch=graph"), marks=pytest.mark.cuda),
    ],
    ids=["c", "c-on_arrival", "cuda", "cuda-graph"],
)
def test_client(gennc, build_tree, pytestconfig, options):
    is_cuda = "cuda" in options
    gennc(TESTS / "api/wired.gdl", "-o", ".", *options)
    gennc.write("client.c", (TESTS / "api/client.c").read_text())
    gennc.write("client.mk", CLIENT_RULES)
    executor = {} if pytestconfig.getoption("gpu") else {"NVCC": f"{build_tree}/tests/simt/nvcc"}
    gennc.execute("make", "-f", "client.mk", "static", "shared", env=executor)
    for client in ("./static", "./shared"):
        command = [client] if is_cuda else [client, "--threads"]
        assert gennc.execute(*command, env={"LD_LIBRARY_PATH": "."}).stdout == "done\n"


def test_client_model_has_joined_and_sorted_rows(gennc):
    chosen = gennc.strategies((TESTS / "api/wired.gdl").read_text())
    assert {"storage=joined", "delivery=when_due"} <= chosen
