"""The figures of microcircuit.gdl, from Potjans and Diesmann (2014), for the peers."""

import math
from collections.abc import Iterator
from typing import NamedTuple

SIZES = (20683, 5834, 21915, 5479, 4850, 1065, 14395, 2948)
BACKGROUND_RATES = [8.0 * inputs for inputs in (1600, 1500, 2100, 1900, 2000, 1900, 2900, 2100)]
PROBABILITIES = (  # [post][pre]
    (0.1009, 0.1689, 0.0437, 0.0818, 0.0323, 0.0, 0.0076, 0.0),
    (0.1346, 0.1371, 0.0316, 0.0515, 0.0755, 0.0, 0.0042, 0.0),
    (0.0077, 0.0059, 0.0497, 0.135, 0.0067, 0.0003, 0.0453, 0.0),
    (0.0691, 0.0029, 0.0794, 0.1597, 0.0033, 0.0, 0.1057, 0.0),
    (0.1004, 0.0622, 0.0505, 0.0057, 0.0831, 0.3726, 0.0204, 0.0),
    (0.0548, 0.0269, 0.0257, 0.0022, 0.06, 0.3158, 0.0086, 0.0),
    (0.0156, 0.0066, 0.0211, 0.0166, 0.0572, 0.0197, 0.0396, 0.2252),
    (0.0364, 0.001, 0.0034, 0.0005, 0.0277, 0.008, 0.0658, 0.1443),
)
WEIGHT = 0.0878  # nA
LONGEST_DELAY = 2.86  # times the mean


class Projection(NamedTuple):
    pre: int
    post: int
    synapses: int
    weight: float
    weight_sd: float
    delay: float  # the mean, which is twice the deviation

    @property
    def longest_delay(self) -> float:
        return LONGEST_DELAY * self.delay


def projections() -> Iterator[Projection]:
    for post, row in enumerate(PROBABILITIES):
        for pre, probability in enumerate(row):
            draws = math.log1p(-probability) / math.log1p(-1 / (SIZES[pre] * SIZES[post]))
            count = round(draws) // SIZES[post] * SIZES[post]
            factor, spread, delay = (-4, 0.1, 0.75) if pre % 2 else (1, 0.1, 1.5)
            if (pre, post) == (2, 0):
                factor, spread = 2, 0.05
            weight = factor * WEIGHT
            if count:
                yield Projection(pre, post, count, weight, spread * abs(weight), delay)
