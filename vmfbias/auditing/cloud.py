"""One smooth cloud with the data's mean and scatter on the sphere."""

from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray
from scipy.fft import idct
from scipy.linalg import cholesky, solve_triangular
from scipy.linalg.blas import dtrsm

from .._checks import Array
from ..sphere import lengths

_LEADING = 32  # principal axes that are matched one by one; the rest share one scale
_ROUNDS, _CLOSE = 16, 0.005  # the matching ends once it stretches by less than this share


def gaussian_rows(n: int, d: int, rng: np.random.Generator) -> NDArray[Any]:
    """Return standard normal float32 rows, by the Box–Muller transform.

    It vectorises, and so takes about a third of the time of NumPy's own sampler.
    """
    pairs = np.empty((2, (n * d + 1) // 2), np.float32)
    for first in range(0, pairs.shape[1], 2**14):
        x, y = pairs[:, first : first + 2**14]
        u, angles = rng.random((2, len(x)), dtype=np.float32)
        radii = np.sqrt(-2 * np.log(1 - u) + 1e-8)  # u can be 0, and a row must not be
        angles *= 2 * np.pi
        np.multiply(radii, np.cos(angles), out=x)
        np.multiply(radii, np.sin(angles), out=y)
    return pairs.ravel()[: n * d].reshape(n, d)


def complete(parts: Array) -> Array:
    """Make unit rows of the templates' parts in a subspace, with one more coordinate.

    Points that lie in the subspace, and are zero in the new coordinate, have the
    same cosines with these rows as with the templates.
    """
    return np.c_[parts, np.sqrt(np.clip(1 - lengths(parts) ** 2, 0, 1))]


class GaussianCloud:
    """Draws normalised Gaussian samples whose first two moments are the data's.

    A draw turns the centred data by a random rotation of R^n that fixes the
    vector of ones. That keeps the mean and the scatter exactly, and forgets all
    else. Putting the rows back on the sphere distorts both, so the Gaussian is
    first shifted and stretched to make up for it. The rows are normalised once
    only: doing so in every round could bend the cloud into clusters.

    A uniformly random rotation costs O(nd²), so only one is made. Each draw
    shuffles the turned rows, flips their signs at random, and mixes them by a
    cosine transform. That is a further rotation, and costs O(nd log n).

    Draws are in the coordinates of the data's principal axes, of which there are
    at most n. The attribute `templates` holds the templates in those coordinates.
    """

    name = "one smooth cloud"

    def __init__(
        self, points: Array, templates: Array, dtype: DTypeLike, rng: np.random.Generator
    ) -> None:
        self.n, self.dtype = len(points), dtype
        if points.shape[1] > self.n:
            span = np.linalg.qr(points.T).Q
            points, templates = points @ span, templates @ span

        mean = points.mean(axis=0)
        centred = points - mean
        variances, axes = np.linalg.eigh(centred.T @ centred / self.n)
        variances, axes = variances[::-1].clip(0), axes[:, ::-1]
        basis = np.linalg.qr(np.c_[axes[:, :_LEADING], mean, axes[:, _LEADING:]]).Q
        root = (np.sqrt(variances)[:, None] * axes.T @ basis)[: self.n - 1]

        # A circle has the widest misfit: one vMF there splits up to about 20% better.
        self.margin = 0.1 if np.sum(variances > 1e-12 * variances[0]) > 2 else 0.25
        self.mean = (mean @ basis)[: _LEADING + 1]
        root = np.pad(root, [(0, 0), (0, 1)])  # rootᵀ root is the covariance
        self.templates = complete(templates @ basis)
        head = root[:, : len(self.mean)]
        self.ridge = (1e-9 * variances.sum() + 1e-30) * np.eye(len(self.mean))
        self.head_root = np.linalg.cholesky(head.T @ head + self.ridge)
        self.tail_variance = np.square(root[:, len(self.mean) :]).sum()

        # The first row is the amplitude of the constant wave: zero, for centred rows.
        noise = rng.standard_normal((self.n, len(root)))
        noise[0] = 0
        colour = solve_triangular(cholesky(noise.T @ noise / self.n), root)
        self.amplitudes = (noise @ colour).astype(dtype, copy=False)

    def draw(self, rng: np.random.Generator) -> Array:
        """Return n unit rows."""
        rows, split = self._rotate(rng), len(self.mean)
        tail = np.square(lengths(rows[:, split:]), dtype=np.float64)
        head, scale = self._match(np.array(rows[:, :split].T, np.float64, order="C"), tail)
        radii = np.sqrt(np.einsum("ij,ij->j", head, head) + scale**2 * tail)
        rows *= (scale / radii).astype(self.dtype)[:, None]
        rows[:, :split] = (head / radii).T
        return rows

    def _rotate(self, rng: np.random.Generator) -> Array:
        """Return n Gaussian rows with mean zero and exactly the data's covariance."""
        order = np.arange(self.n)
        rng.shuffle(order[1:])
        rows = self.amplitudes.take(order, axis=0)
        rows *= np.copysign(1, rng.random((self.n, 1), np.float32) - 0.5)
        return np.asarray(idct(rows, axis=0, norm="ortho", overwrite_x=True))

    def _match(self, centred: Array, tail: Array) -> tuple[Array, float]:
        """Return the leading coordinates (as rows) and the scale of the others.

        `tail` holds each point's squared length in the other coordinates.
        """
        shift, scale, identity = self.mean.copy(), 1.0, np.eye(len(self.mean))
        for _ in range(_ROUNDS):
            head = centred + shift[:, None]
            inverse = 1 / np.sqrt(np.einsum("ij,ij->j", head, head) + scale**2 * tail)
            head *= inverse
            mean = head.sum(axis=1) / self.n
            head -= mean[:, None]
            root = np.linalg.cholesky(head @ head.T / self.n + self.ridge)
            stretch = dtrsm(1.0, root, self.head_root, side=1, lower=1)
            centred = stretch @ centred
            shift += (self.mean - mean) / (inverse.sum() / self.n)
            if tail.any():
                scale = np.sqrt(self.tail_variance * self.n / (tail @ inverse**2))
            if np.abs(stretch - identity).max() < _CLOSE:
                break
        return centred + shift[:, None], scale
