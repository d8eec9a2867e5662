"""A model that is a function. A pickle holds only its name, so it must stay importable under that name."""

import numpy as np


def probability(frame):
    return 1 / (1 + np.exp(10 - frame.a - frame.b - 2 * frame.north - 4 * frame.south))
