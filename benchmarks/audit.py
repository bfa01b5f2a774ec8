"""One replicate of the audit, beside drawing null data and refitting with scikit-learn.

The audit spends half of its replicates on each null, so both sides make as many of
each. The peer's cloud is a plain normalised Gaussian, with its covariance
factored beforehand; it is spared the audit's matching of moments on the sphere.
"""

from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np
from sklearn.cluster import KMeans
from sklearn.preprocessing import normalize

import vmfbias as vb
from vmfbias._threads import available_threads, one_thread
from vmfbias.auditing.study import MAX_ITER, N_NULL, Study
from vmfbias.auditing.trial import Trial

from .harness import Case

SHAPES = [(400, 32, 4), (20_000, 3, 8), (1_000, 768, 10), (20_000, 384, 20)]
SHAPES += [(1_500, 12, 5), (3_000, 100, 6), (8_000, 50, 40)]  # these played no part in tuning


def cases() -> Iterator[Case]:
    """Yield one case for each shape (n, d, K), on coloured noise."""
    for n, d, count in SHAPES:
        yield _case(n, d, count)


def _case(n: int, d: int, count: int) -> Case:
    rng = np.random.default_rng(0)
    X = normalize(rng.standard_normal((n, d)) * np.arange(1, d + 1) ** -0.25)
    templates = vb.sample_uniform(count, d, rng)
    study = Study(X, templates, rng=rng, threads=available_threads())
    mean, root = X.mean(axis=0), np.linalg.cholesky(np.cov(X.T)).T
    seeds = np.arange(np.clip(2**23 // (n * d), 2, N_NULL))  # a whole audit's, if time allows

    def ours() -> list[float]:
        with one_thread():
            trials = (Trial(t.null, t.recipe, seeds, None) for t in (study.noise, study.cloud))
            return [fit.tightness for trial in trials for fit in trial.all()]

    def peer() -> list[float]:
        tightnesses = []
        for cloud in (False, True):
            for seed in seeds:
                rows = np.random.default_rng(seed).standard_normal((n, d))
                rows = normalize(rows @ root + mean if cloud else rows, copy=False)
                model = KMeans(count, init=templates, max_iter=MAX_ITER, tol=0, copy_x=False)
                sizes = np.bincount(model.fit(rows).labels_, minlength=count)
                tightnesses.append(sizes @ np.linalg.norm(model.cluster_centers_, axis=1) / n)
        return tightnesses

    def check(answer: list[float], peers: Mapping[str, Any]) -> None:
        # The draws differ, and a plain Gaussian doubles the sampling noise in the covariance.
        np.testing.assert_allclose(answer, peers["scikit-learn"], rtol=0.2)

    shape = f"n = {n:,}, d = {d}, K = {count}"
    return Case("audit, per replicate", shape, ours, {"scikit-learn": peer}, check, len)
