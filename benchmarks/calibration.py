"""How often the audit says "structure": ``python -m benchmarks.calibration``.

Each row of the two tables in ``book/measured`` is appended as soon as it is
known, and rows already there are skipped: delete a file to measure it afresh.
A run asks ``Study.finds_structure``, which is where `vmfbias.audit` gets that
verdict. It has the same defaults, but draws no null data once the answer is settled.
"""

import csv
import zlib
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse
from scipy.stats import binomtest
from sklearn.datasets import load_digits
from sklearn.feature_extraction.text import TfidfTransformer

import vmfbias as vb
from vmfbias._threads import one_thread
from vmfbias.auditing.study import Study

RUNS = 200
MEASURED = Path(__file__).parents[1] / "book" / "measured"


class Row(NamedTuple):
    """One setting. `kind` is "null" (no clusters), "signal" or "limit" (known to mislead)."""

    kind: str
    law: str
    parameter: float
    d: int
    n: int
    K: int
    start: str


def draw(row: Row, rng: np.random.Generator) -> Any:
    """Return one data set."""
    _, law, parameter, d, n, count, _ = row
    match law:
        case "uniform":
            return vb.sample_uniform(n, d, rng)
        case "one vMF":  # the parameter is κ
            return vb.Mixture(vb.sample_uniform(1, d, rng), [parameter]).sample(n, rng)
        case "stretched Gaussian" | "shifted Gaussian":  # one axis is `parameter` times the others
            X = rng.standard_normal((n, d)) * np.r_[parameter, np.ones(d - 1)]
            return X + (law == "shifted Gaussian") * parameter * vb.sample_uniform(1, d, rng)
        case "coloured noise":  # the j-th variance is j to the power of minus the parameter
            return rng.standard_normal((n, d)) * np.arange(1, d + 1) ** (-parameter / 2)
        case "mixture":  # equal weights, one κ
            return vb.Mixture(_means(count, d), np.full(count, parameter)).sample(n, rng)
        case "opposite clusters":  # the parameter is κ
            return vb.Mixture(np.outer([1, -1], np.eye(d)[0]), [parameter] * 2).sample(n, rng)
        case "digits":
            return _digits()[rng.choice(len(_digits()), n, replace=False)]
        case "topic-free TF-IDF":  # the parameter is the median length of a document
            return TfidfTransformer().fit_transform(_words(n, d, parameter, count, 0, rng))
        case "topic-free counts":
            return _words(n, d, parameter, count, 0, rng)
        case "topical TF-IDF":  # the parameter is the share of words that follow the topic
            return TfidfTransformer().fit_transform(_words(n, d, 40, count, parameter, rng))
        case "even arc":  # the parameter is its length in radians
            angles = rng.uniform(0, parameter, n)
            return np.c_[np.cos(angles), np.sin(angles)]
        case "exponential entries":
            return rng.exponential(size=(n, d))
    raise ValueError(f"Unknown law {law!r}.")


def start(row: Row, X: Any, rng: np.random.Generator) -> Any:
    """Return templates: random directions, rows of X, or the centres of an earlier fit to X."""
    match row.start:
        case "random":
            return vb.sample_uniform(row.K, row.d, rng)
        case "rows":
            return X[rng.choice(row.n, row.K, replace=False)]
        case "fitted":
            model = vb.SphericalKMeans(row.K, n_init=5, random_state=int(rng.integers(2**31)))
            return model.fit(X).cluster_centers_
    raise ValueError(f"Unknown start {row.start!r}.")


def count_structure(row: Row, runs: int) -> int:
    """Return in how many runs the verdict is "structure". The seeds come from the row's text."""
    found = 0
    with one_thread():
        for run in range(runs):
            rng = np.random.default_rng([zlib.crc32(",".join(map(str, row)).encode()), run])
            X = draw(row, rng)
            found += Study(X, start(row, X, rng), rng=rng).finds_structure()
    return found


def small_rows() -> Iterator[Row]:
    """Yield the settings of the table that are quick to measure, or hold clusters."""
    yield Row("signal", "mixture", 30, 2, 200, 3, "random")
    yield Row("signal", "mixture", 30, 3, 200, 2, "rows")
    yield Row("signal", "mixture", 60, 32, 400, 3, "rows")
    yield Row("signal", "mixture", 200, 128, 130, 4, "random")
    yield Row("signal", "mixture", 1000, 768, 100, 4, "rows")
    both = ("random", "rows")
    yield from _clouds(2, 50, 3, both)
    yield from _clouds(3, 400, 4, (*both, "fitted"))
    yield from _clouds(32, 400, 4, both)
    yield from _clouds(128, 130, 4, ("rows", "fitted"))
    yield from _clouds(768, 100, 4, both)
    yield Row("null", "shifted Gaussian", 4, 3, 1000, 4, "random")
    yield Row("null", "shifted Gaussian", 4, 32, 1000, 4, "rows")
    yield Row("signal", "digits", 0, 64, 1797, 10, "rows")


def large_rows() -> Iterator[Row]:
    """Yield the rest of the table: many rows, many columns, text, and the known limits."""
    yield from _clouds(2, 20000, 6, ("random",))
    yield from _clouds(3, 20000, 4, ("rows",))
    yield Row("null", "topic-free TF-IDF", 40, 2000, 400, 4, "rows")
    yield Row("null", "topic-free TF-IDF", 40, 2000, 400, 4, "fitted")
    yield Row("null", "topic-free TF-IDF", 5, 2000, 400, 4, "random")
    yield Row("null", "topic-free counts", 40, 2000, 400, 4, "rows")
    yield Row("signal", "topical TF-IDF", 0.4, 2000, 400, 4, "rows")
    yield Row("limit", "even arc", 1.5, 2, 400, 3, "rows")
    yield Row("limit", "exponential entries", 0, 16, 1000, 4, "rows")
    yield Row("limit", "stretched Gaussian", 1000, 3, 400, 6, "rows")
    yield Row("signal", "opposite clusters", 100, 32, 400, 2, "random")
    yield Row("limit", "opposite clusters", 30, 2, 400, 2, "random")
    yield Row("limit", "opposite clusters", 2000, 32, 400, 2, "random")
    yield Row("signal", "digits", 0, 64, 1797, 10, "random")
    yield from _clouds(64, 3000, 10, ("rows",))
    yield from _clouds(32, 20000, 4, ("rows",))
    yield from _clouds(768, 1000, 4, ("rows",))


def power_rows() -> Iterator[Row]:
    """Yield the settings of the power curves: four clusters, ever more concentrated."""
    for d, n, kappas in [
        (3, 400, (2, 2.5, 3, 3.5, 4, 5)),
        (32, 400, (8, 10, 11, 12, 13, 14, 16)),
        (256, 100, (50, 60, 70, 80, 90, 110, 140)),
    ]:
        for kappa in kappas:
            yield Row("signal", "mixture", kappa, d, n, 4, "random")


def record(path: Path, row: Row) -> None:
    """Measure a row and append it to the file, unless it is there already."""
    key = [str(field) for field in row]
    with path.open("a+", newline="") as file:
        file.seek(0)
        known, writer = list(csv.reader(file)), csv.writer(file, lineterminator="\n")
        if any(line[: len(key)] == key for line in known):
            return
        found = count_structure(row, RUNS)
        low, high = binomtest(found, RUNS).proportion_ci()
        if not known:
            writer.writerow([*Row._fields, "runs", "structure", "rate", "low", "high"])
        writer.writerow([*key, RUNS, found, *(f"{x:.3f}" for x in (found / RUNS, low, high))])
    print(*key, f"{found}/{RUNS}", sep=", ", flush=True)


def _clouds(d: int, n: int, count: int, starts: tuple[str, ...]) -> Iterator[Row]:
    laws = {"uniform": 0, "one vMF": 1.5 * d, "stretched Gaussian": 5, "coloured noise": 2}
    return (Row("null", law, p, d, n, count, s) for law, p in laws.items() for s in starts)


def _means(count: int, d: int) -> np.ndarray:
    """Return orthogonal means if there is room, and else a regular simplex (K = d + 1)."""
    if count <= d:
        return np.eye(count, d)
    return np.linalg.svd(np.eye(count) - 1 / count).U[:, :d]


def _words(n: int, d: int, length: float, topics: int, share: float, rng: Any) -> Any:
    """Return word counts under Zipf's law; each topic ranks the words in its own order."""
    zipf = 1 / np.arange(1, d + 1)
    documents = np.repeat(np.arange(n), np.ceil(rng.lognormal(np.log(length), 0.8, n)).astype(int))
    words = rng.choice(d, len(documents), p=zipf / zipf.sum())
    rankings = np.array([rng.permutation(d) for _ in range(topics)])
    topical = rankings[rng.integers(topics, size=n)[documents], words]
    words = np.where(rng.random(len(words)) < share, topical, words)
    return sparse.csr_array((np.ones(len(words)), (documents, words)), shape=(n, d))


@cache
def _digits() -> np.ndarray:
    return load_digits().data


if __name__ == "__main__":
    MEASURED.mkdir(exist_ok=True)
    tables = {small_rows: "calibration.csv", power_rows: "power.csv", large_rows: "calibration.csv"}
    for rows, name in tables.items():
        for setting in rows():
            record(MEASURED / name, setting)
