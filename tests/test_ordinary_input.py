"""Files as editors and NumPy save them, and programs that run in another locale."""

import itertools

import numpy as np
import pytest

MODEL = """// Größe: 2 µm
neuron_model Cell {
    array double table;
    var scalar V = 0.25; /* → mV */
    sim { if (id == 0) printf("%.2f\\n", V); }
}
population P : 1 of Cell(table = file("data.npy"));
run { step(1); print(P.table); printf("%g µs\\n", P.V); }
"""
OUTPUT = "0.25\nP.table = [1.5]\n0.25 µs\n"
SAVED = {
    "crlf": lambda text: text.replace("\n", "\r\n").encode(),
    "cr": lambda text: text.replace("\n", "\r").encode(),
    "byte-order mark": lambda text: text.encode("utf-8-sig"),
    "no last newline": lambda text: (text + "// end").encode(),
    "latin-1 comment": lambda text: (
        "// Größe\n".encode("latin-1") + text.split("\n", 1)[1].encode()
    ),
}
COMMA_LOCALE = 'LC_NUMERIC\ndecimal_point ","\nthousands_sep "."\ngrouping 3\nEND LC_NUMERIC\n'
HOST = """
#include "net.h"
#include <locale.h>
int main(int argc, char **argv) {
    setlocale(LC_NUMERIC, "comma");
    const int status = gennc_main(net_model(), argc, argv);
    printf("%.1f\\n", 0.5);
    return status;
}
"""


@pytest.mark.parametrize("save", SAVED.values(), ids=SAVED)
def test_model_files_as_editors_save_them(gennc, save):
    def outcome(encode):
        (gennc.folder / "net.gdl").write_bytes(encode(MODEL))
        gennc("net.gdl", "-o", "out")
        code = [(gennc.folder / f"out/model-src/{unit}.c").read_text() for unit in ("step", "host")]
        (gennc.folder / "net.gdl").write_bytes(encode(MODEL.replace("id == 0", "ID == 0")))
        return code, gennc("check", "net.gdl", status=1).stderr

    assert outcome(save) == outcome(str.encode)


def test_every_ordinary_npy_gives_the_same_numbers(gennc):
    gennc(gennc.write("net.gdl", MODEL), "-o", ".")
    gennc.execute("make", "net")
    values = np.arange(12).reshape(2, 3, 2)
    types = ("?", "i1", "u1", "i2", "u2", "i4", "u4", "i8", "u8", "f2", "f4", "f8")
    for number, (code, ending, order) in enumerate(itertools.product(types, "<>", "CF")):
        array = values.astype(ending + code, order)
        with (gennc.folder / "data.npy").open("wb") as file:
            np.lib.format.write_array(file, array, (1 + number % 3, 0))
        assert f"P.table = {array.astype(int).ravel().tolist()}\n" in gennc.execute("./net").stdout

    with (gennc.folder / "data.npy").open("wb") as file:
        np.savez(file, values)
    assert "an archive, such as .npz" in gennc.execute("./net", status=1).stderr


def test_a_host_with_a_decimal_comma(gennc):
    """The model reads and writes points, and the host keeps its locale."""
    gennc.write("comma.txt", COMMA_LOCALE)
    # Status 1 is for the categories that are left out.
    gennc.execute("localedef", "--quiet", "-c", "-i", "comma.txt", "./comma", status=1)
    gennc.write("data.csv", "1.5\n")
    gennc(gennc.write("net.gdl", MODEL.replace(".npy", ".csv")), "-o", ".")
    gennc.write("host.c", HOST)
    gennc.write(
        "host.mk",
        "include Makefile\n"
        "host.o: host.c ; $(COMPILE) -I. -c $< -o $@\n"
        "host: host.o libnet.a ; $(LINK) $^ $(LIBS) -o $@\n",
    )
    gennc.execute("make", "-f", "host.mk", "host")
    environment = {"LOCPATH": str(gennc.folder), "ASAN_OPTIONS": "detect_leaks=0"}
    assert gennc.execute("./host", env=environment).stdout == OUTPUT + "0,5\n"
