"""Each limit of the manual is refused by name, and shapes that invite exponential work compile."""

import pytest

pytestmark = pytest.mark.repeat

CELL = "neuron_model Cell { array scalar table = [0]; }\n"
LARGE_LIST = "const L0 = [0, 0];" + "".join(f"const L{i + 1} = [L{i}, L{i}];" for i in range(21))


def series(count, text):
    return "".join(text.format(i=i, next=i + 1) for i in range(count))


def endless(body):
    return f"for (int i = 0; true; i++) {{ {body} }}"


def neuron(code, members="", arguments=""):
    return f"""
        neuron_model Model {{ var int V = 0; {members} sim {{ {code} }} }}
        population P : 1 of Model({arguments});
        """


BEYOND = {
    "100 characters": f"const {'a' * 101} = 0;",
    "1000 levels": f"const A = {'1 + ' * 1000} 1;",
    "1000 members": neuron("", series(1000, "var int a{i} = 0;")),
    "10000 locals": neuron(series(10001, "int a{i};")),
    "10000 cases": neuron(f"switch (V) {{ {series(10001, 'case {i}:')} }}"),
    "1000000 iterations": endless(""),
    "100000 groups": CELL + endless("population P[i] : 1 of Cell();"),
    "500000 declarations": endless(series(50, "const a{i} = 0;")),
    "10000000 operands": endless(f"if ({'i + ' * 500} 1) {{}}"),
    "nest 32 deep": f"const A = {'[' * 33}{']' * 33};",
    "16777216 entries, at most": LARGE_LIST + "const A = [L21, L21, L21];",
    "16777216 entries in all": LARGE_LIST
    + CELL
    + series(3, "population P{i} : 1 of Cell(table = L21);"),
    "20000000 operands": neuron("V += 1;" * 1000)
    + "for (int i = 0; i < 6000; i++) { population Q[i] : 1 of Model(); }",
    "first 50 of 200 or more errors": "@ " * 1000,
}


@pytest.mark.parametrize("words", BEYOND)
def test_limit(gennc, words):
    assert words in gennc("check", gennc.write("m.gdl", BEYOND[words]), status=1).stderr


def test_a_loop_with_a_syntax_error_is_not_expanded(gennc):
    source = CELL + endless("population P[i] : 1 of Cell(x = 1 +);")
    stderr = gennc("check", gennc.write("m.gdl", source), status=1).stderr
    assert stderr.count("error: ") == 1
    assert "limit" not in stderr


def test_depth_of_imports(gennc):
    for i in range(66):
        gennc.write(f"{i}.gdl", f'import "{i + 1}.gdl";' if i < 65 else "")
    gennc("check", "2.gdl")
    assert "more than 64 deep" in gennc("check", "0.gdl", status=1).stderr


def test_shared_operands_are_worked_out_once(gennc):
    doublings = series(60, "derived double a{next} = a{i} + a{i};")
    source = neuron("V = log2(a60) + A;", "param double a0;" + doublings, "a0 = dynamic(2.0)")
    indices = f"const K[0][0] = 0; const A = {'K[' * 60}0{'][0]' * 60};"
    assert gennc.run(indices + source + "run { step(1); print(P.V); }").stdout == "P.V = [61]\n"


def test_the_header_of_a_vast_model_compiles(gennc):
    source = """
        population P : 2000000000 of Cell();
        synapses S : P -> P { weight_update = StaticPulse(g = 1.0); }
        """
    gennc(gennc.write("vast.gdl", CELL + source), "-o", ".")
    gennc.execute("cc", "-fsyntax-only", "-Igennc-runtime", "-xc", "vast.h")
