"""Time verified notes, and take their peak memory: python benchmarks/notes.py

Each job runs in a new process. Its CPU time leaves out the start of Python and the running of the model's file.
"""

from __future__ import annotations

import multiprocessing
import os
import resource
import runpy
import sys
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path
from typing import TypeVar

from models import logistic, mixture_of_regressions, multinomial, regression
from sympy import IndexedBase, Symbol

from symlik import Derivation, Model, Notes

T = TypeVar("T")

DERIVATIONS = Path(__file__).parents[1] / "derivations"
LAWS = ("X ~ Bernoulli(p)", "X ~ Poisson(lambda)", "X ~ Exp(lambda)", "X ~ N(mu, sigma^2)")
LARGE = (
    "a coefficient's variance, 30 scalars",
    "logistic MLE, 30 scalars",
    "information, 30 cells",
    "EM, a mixture of vector regressions",
)
SLOWEST_SHOWN = 5


def afresh(work: Callable[[], T]) -> T:
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        return pool.submit(work).result()


def models_in(file: Path) -> dict[str, Model]:
    return {name: value for name, value in runpy.run_path(str(file)).items() if isinstance(value, Model)}


def names_in(file: Path) -> list[str]:
    return list(models_in(file))


def usual(file: Path, name: str) -> Notes:
    return models_in(file)[name].notes()


def of_size(law: str, size: int) -> Notes:
    return Model(law, size=size).notes()


def of_many(count: int) -> Notes:
    """The models differ, so that nothing is gained by remembering."""
    notes = Notes("Many models")
    for k in range(1, count + 1):
        notes.section(f"Model {k}").model(Model(LAWS[1 + k % 2].replace("lambda", f"theta_{k}")))
    return notes


def large(name: str) -> Derivation:
    if name == "EM, a mixture of vector regressions":
        return Model(**mixture_of_regressions()).em().update(IndexedBase("w")[Symbol("k")])
    if name == "information, 30 cells":
        return Model(**multinomial(30)).information()
    if name == "logistic MLE, 30 scalars":
        return Model(**logistic(30)).mle()
    return Model(**regression(30)).estimator(Symbol("b1")).variance()


def cost(build: Callable[[], Notes | Derivation]) -> tuple[float, float]:
    """CPU seconds, and megabytes."""
    job = build()
    start = time.process_time()
    if isinstance(job, Notes):
        job.as_text("markdown")
    elif not (report := job.verify()) or report.unchecked:
        raise SystemExit(str(report))
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    return time.process_time() - start, peak / (1 << (20 if sys.platform == "darwin" else 10))


def show(name: str, seconds: float, megabytes: float) -> None:
    print(f"{name:40}{seconds:6.2f} s{megabytes:6.0f} MB", flush=True)


if __name__ == "__main__":
    os.environ |= {"SYMLIK_DEBUG": "1", "OPENBLAS_NUM_THREADS": "1"}
    costs = {
        f"{file.name}: {name}": afresh(partial(cost, partial(usual, file, name)))
        for file in sorted(DERIVATIONS.glob("*.py"))
        for name in afresh(partial(names_in, file))
    }
    by_time = sorted(costs, key=costs.__getitem__, reverse=True)
    show(f"the median of {len(costs)} models", *costs[by_time[len(costs) // 2]])
    for name in dict.fromkeys([*by_time[:SLOWEST_SHOWN], max(costs, key=lambda name: costs[name][1])]):
        show(name, *costs[name])
    for count in (5, 50):
        show(f"{count} models in one document", *afresh(partial(cost, partial(of_many, count))))
    for law in LAWS:
        for size in (10, 100, 1000):
            show(f"{law}, size={size}", *afresh(partial(cost, partial(of_size, law, size))))
    for name in LARGE:
        show(name, *afresh(partial(cost, partial(large, name))))
