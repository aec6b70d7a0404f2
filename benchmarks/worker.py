"""Time the Python expression sent by `measure`, and print the outcome."""

import json
import math
import pickle
import sys
import timeit
from time import process_time

import numpy as np

from benchmarks.measure import BATCH, ONCE, REPEATS, peak_memory


def is_constant(cached) -> bool:
    """Say whether what a cached function returns owes nothing to the data."""
    is_quadrature_rule = cached.__name__ == "gauss_legendre"
    return is_quadrature_rule or not cached.__wrapped__.__code__.co_argcount


def forget() -> None:
    """Empty the tables that we and SciPy keep from one call to the next."""
    for name, module in list(sys.modules.items()):
        if name.startswith("exactstats."):
            for value in vars(module).values():
                if hasattr(value, "cache_clear") and not is_constant(value):
                    value.cache_clear()
        elif name == "scipy.stats._mannwhitneyu":
            vars(module._mwu_state).clear()


def measure(code: str, names: dict, fresh: bool) -> tuple[float, list[float]]:
    forget()
    start = process_time()
    answer = eval(code, names)
    best = process_time() - start
    setup = forget if fresh else "pass"
    timer = timeit.Timer(code, setup, process_time, names)
    stop = process_time() + (REPEATS if best < ONCE else 0)
    while process_time() < stop:
        number = 1 if fresh else math.ceil(BATCH / best)
        best = min(best, timer.timeit(number) / number)
    return best, np.asarray(answer, float).ravel().tolist()


def main() -> None:
    setup, code, inputs, fresh = pickle.load(sys.stdin.buffer)
    names: dict = {}
    exec(setup, names)
    found = [measure(code, names | each, fresh) for each in inputs]
    seconds, answers = zip(*found)
    memory = peak_memory()
    json.dump(
        {"seconds": seconds, "answers": answers, "memory": memory}, sys.stdout
    )


if __name__ == "__main__":
    main()
