"""Connectivity updates against plain lists of synapses, which are kept in GeNN's order."""

import numpy as np
import pytest

from harness import gdl_list, saves

PRE, POST, ROOM, ROUNDS = 40, 150, 12, 5

MODELS = """
neuron_model Cell {
    var int total = 0;
    sim { total = (total * 3 + (int)Isyn) % 1009; }
    threshold_condition = (id + batch + (int)t) % 3 == 0;
}
weight_update_model Rule {
    var int w : READ_ONLY, trace = 1;
    pre_spike_syn { addToPost(w + trace); trace = (trace * 2 + id_syn) % 17; }
    post_spike_syn { trace = (trace + id_pre) % 17; }
}
custom_update_model Tally {
    ref int trace : READ_ONLY;
    var int largest : REDUCE_BATCH_MAX, incoming : REDUCE_TO_POST_SUM;
    update { largest = trace - 100; incoming = trace; }
}
custom_connectivity_update_model Rewire {
    var int age = 3;
    pre_var int wanted = 0, removed = 0;
    post_var int favour = 0;
    ref int w, trace;
    host_update {
        pullRowLengthFromDevice();
        for (unsigned int i = 0; i < num_pre; i++) wanted[i] = (row_length[i] + (int)t + i) % 4;
        for (unsigned int j = 0; j < num_post; j++) favour[j] += j % 3;
        pushwantedToDevice();
    }
    row_update {
        int seen = 0;
        for_each_synapse {
            age++;
            seen++;
            if ((seen + favour + age) % 3 != 0) continue;
            remove_synapse();
            removed += w;
            age = 99;
            if (id_post % 2 == 0) break;
        }
        for (int i = 0; i < wanted && row_length < row_stride; i++)
            add_synapse((id_pre * 7 + seen * 31 + (int)t) % num_post, i, seen + i, 5);
    }
}
"""


class Network:
    def __init__(self, pre, post, w, batches):
        self.rows = [[] for _ in range(PRE)]
        for i in np.lexsort((post, pre)):
            self.add(pre[i], post[i], 3, w[i], np.ones(batches, int))
        self.total = np.zeros((batches, POST), int)
        self.removed, self.favour = np.zeros(PRE, int), np.zeros(POST, int)
        self.batches, self.t = np.arange(batches), 0

    def add(self, pre, post, age, w, trace):
        self.rows[pre].append(
            {"pre": pre, "post": post, "age": age, "w": w, "trace": trace, "largest": 0}
        )

    def step(self):
        inputs = np.zeros_like(self.total)
        for pre, row in enumerate(self.rows if self.t > 0 else ()):
            for place, s in enumerate(row):
                forward = (pre + self.batches + self.t - 1) % 3 == 0
                inputs[:, s["post"]] += forward * (s["w"] + s["trace"])
                trace = np.where(forward, (s["trace"] * 2 + pre * ROOM + place) % 17, s["trace"])
                backward = (s["post"] + self.batches + self.t - 1) % 3 == 0
                s["trace"] = np.where(backward, (trace + pre) % 17, trace)
        self.total = (self.total * 3 + inputs) % 1009
        self.t += 1

    def prune(self, pre, row):
        seen = place = 0
        while place < len(row):
            s, seen = row[place], seen + 1
            s["age"] += 1
            if (seen + self.favour[s["post"]] + s["age"]) % 3:
                place += 1
                continue
            row[place] = row[-1]
            row.pop()
            self.removed[pre] += s["w"]
            if s["post"] % 2 == 0:
                break
        return seen

    def update(self):
        self.incoming = np.zeros_like(self.total)
        for s in (s for row in self.rows for s in row):
            s["largest"] = s["trace"].max() - 100
            self.incoming[:, s["post"]] += s["trace"]
        self.favour += np.arange(POST) % 3
        for pre, row in enumerate(self.rows):
            wanted = (len(row) + self.t + pre) % 4
            seen = self.prune(pre, row)
            for i in range(min(wanted, ROOM - len(row))):
                post = (pre * 7 + seen * 31 + self.t) % POST
                self.add(pre, post, i, seen + i, np.full(len(self.batches), 5))

    def column(self, name):
        synapses = [s for row in self.rows for s in sorted(row, key=lambda s: s["post"])]
        return np.array([s[name] for s in synapses]).T


@pytest.mark.parametrize(("batches", "group"), [(1, "after_step"), (3, "rewire")])
def test_every_variable_follows_its_synapse(gennc, backend, batches, group):
    random = np.random.default_rng(batches)
    pre, post, w = random.integers(0, [[PRE - 2], [POST], [9]], (3, 160))
    steps = 1 if group == "after_step" else 2
    source = f"""
        model rewiring {{ dt = 1.0; batch_size = {batches}; }} {MODELS}
        population A : {PRE} of Cell();
        population B : {POST} of Cell();
        synapses S : A -> B {{
            connectivity = edges(pre = {gdl_list(pre)}, post = {gdl_list(post)});
            weight_update = Rule(w = {gdl_list(w)});
            max_connections = {ROOM};
        }}
        custom_update T : Tally(trace = S.trace) in {group};
        custom_connectivity_update R : Rewire(w = S.w, trace = S.trace) -> S in {group};
        run {{
            print(S.w);
            for (int i = 0; i < {ROUNDS}; i++) {{
                step({steps});
                {"update(rewire);" * (group == "rewire")}
            }}
            {saves("S.pre", "S.post", "S.w", "S.trace", "R.age", "T.largest")}
            {saves("B.total", "R.removed", "T.incoming")}
        }}"""
    network = Network(pre, post, w, batches)
    for _ in range(ROUNDS):
        for _ in range(steps):
            network.step()
        network.update()
    wanted = {"B.total": network.total, "R.removed": network.removed}
    wanted |= {"T.incoming": network.incoming}
    for name in ("S.pre", "S.post", "S.w", "S.trace", "R.age", "T.largest"):
        wanted[name] = network.column(name[2:])

    for options in [backend] if backend else [("--threads", n) for n in (1, 2, 3)]:
        run = gennc.run(source, *options)
        assert run.stdout == f"S.w = {gdl_list(w)}\n"
        for name, values in wanted.items():
            np.testing.assert_array_equal(run[name].ravel(), values.ravel(), err_msg=name)
