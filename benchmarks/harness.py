"""What a benchmark case is, and how one is timed."""

import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

_BUDGET = 2.5  # seconds of repeats for each contestant
_MOST_ROUNDS = 7
_TURN = 0.05  # a quick job is repeated for this long, or its time would be the machine's waking


@dataclass(frozen=True)
class Case:
    """One job, done by vmfbias and by its peers on the same input.

    A module's ``cases()`` yields these one at a time, so that only one input is in memory.
    """

    work: str  # the row of the summary that this case belongs to
    shape: str  # the input, in a few words
    ours: Callable[[], Any]
    peers: Mapping[str, Callable[[], Any]]
    check: Callable[[Any, Mapping[str, Any]], None]  # asserts that the answers agree
    # Turns an answer into the amount of work done, where contestants may do unequal amounts.
    units: Callable[[Any], float] = lambda answer: 1.0


def measure(case: Case) -> dict[str, float]:
    """Return each contestant's best time per unit of work, taking turns between them."""
    contestants = {"vmfbias": case.ours, **case.peers}
    times: dict[str, list[float]] = {name: [] for name in contestants}
    answers = {}
    for _ in range(_MOST_ROUNDS):
        for name, run in contestants.items():
            if sum(times[name]) < _BUDGET:
                time.sleep(0.05)  # the last contestant's idle threads spin for a moment
                end = time.perf_counter() + _TURN
                while (start := time.perf_counter()) < end:
                    answers[name] = run()
                    times[name].append(time.perf_counter() - start)
    case.check(answers["vmfbias"], {name: answers[name] for name in case.peers})
    return {name: min(times[name]) / case.units(answers[name]) for name in contestants}
