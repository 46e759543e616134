"""Time derivations beside plain SymPy, and their growth: python benchmarks/derive.py

Each model is timed in a process of its own, from its declaration on, so that nothing gains from an earlier cache.
Only the questions that SymPy answers within its patience are counted, on both sides. Times are CPU times.
"""

from __future__ import annotations

import os
import statistics
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from typing import Any

from by_sympy import NoAnswer, Script
from models import COURSE, MOVING_SUPPORTS, multinomial, regression

from symlik import Model
from symlik.time_limits import OutOfTimeError, bounded

PATIENCE = 10
QUESTIONS = ("score", "information", "mle", "expectation", "variance")
Times = dict[tuple[str, str], float]


def questions(declared: dict[str, Any]) -> Iterator[tuple[str, Any]]:
    yield "log_likelihood", next(iter(declared["params"]))
    yield from ((question, parameter) for question in QUESTIONS for parameter in declared["params"])


def ask(model: Model, question: str, parameter: Any) -> None:
    if question in ("expectation", "variance"):
        found = getattr(model.estimator(parameter), question)()
    else:
        found = model.log_likelihood() if question == "log_likelihood" else getattr(model, question)(parameter)
    if found.outcome != "closed":
        raise NoAnswer


def timed(declared: dict[str, Any], ours: bool) -> Times:
    start, times = time.process_time(), {}
    answer = partial(ask, Model(**declared)) if ours else Script(**declared).answer
    for question, parameter in questions(declared):
        try:
            bounded(partial(answer, question, parameter), PATIENCE)
            times[question, str(parameter)] = time.process_time() - start
        except (NoAnswer, OutOfTimeError):
            pass
        start = time.process_time()
    return times


def afresh(work: Callable[..., Times], *arguments: Any) -> Times:
    with ProcessPoolExecutor(1) as pool:
        return pool.submit(work, *arguments).result()


def side_by_side(models: dict[str, dict[str, Any]]) -> None:
    rows = []
    print(f"{'model':26}{'answers':>9}{'SymPy':>8}{'symlik ms':>11}{'SymPy ms':>10}{'ratio':>7}")
    for name, declared in models.items():
        ours, theirs = afresh(timed, declared, True), afresh(timed, declared, False)
        mine, peer = (sum(times[key] for key in ours.keys() & theirs.keys()) for times in (ours, theirs))
        rows.append((mine, peer))
        print(f"{name:26}{len(ours):9}{len(theirs):8}{1000 * mine:11.0f}{1000 * peer:10.0f}{peer / mine:7.1f}")
    in_total = sum(peer for _, peer in rows) / sum(mine for mine, _ in rows)
    print(f"{in_total:.1f}x in total, {statistics.median(peer / mine for mine, peer in rows):.1f}x on the median model")


def growth() -> None:
    for family, sizes in ((regression, (2, 4, 8, 16)), (multinomial, (3, 6, 12, 24))):
        for size in sizes:
            declared = family(size)
            times = afresh(timed, declared, True)
            asked = len(list(questions(declared)))
            print(f"{family.__name__} of {size}: {len(times)} of {asked} answers in {sum(times.values()):.2f} s")


if __name__ == "__main__":
    os.environ["SYMLIK_DEBUG"] = "1"
    side_by_side(COURSE)
    side_by_side(MOVING_SUPPORTS)
    growth()
