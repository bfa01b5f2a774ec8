"""The exact step under pure noise, when the templates' differences have rank four or less.

The Gaussian moments are a graph Laplacian of the templates,

    R_d m_l = Σ_k w_lk (μ_l - μ_k),    w_lk = γ_lk / (√(2π) ‖μ_l - μ_k‖),

where γ_lk is the external angle of the edge lk of their convex hull.
"""

from itertools import combinations

import numpy as np
from scipy.spatial import ConvexHull, KDTree

from .._checks import Array, Indices
from ..kmeans import cell_sums
from ..sphere import angles_between, lengths, mean_radius, normalize
from .cones import cell_cones, integrate, refine

MAX_RANK = 4
MAX_AT_TOP_RANK = 300_000
ROUNDING = 2e-14
"""A template this close to a subspace is taken to lie in it."""

_WORST_ROUNDING = 3e-10  # a direction that the wall formula cannot give this well is redone


def exact_moments(templates: Array) -> Array | None:
    """Return the cells' moments, or None if the rank is too high."""
    differences = templates - templates[0]
    spread = _row_space(differences)
    if spread is None:
        return None
    if len(spread) == MAX_RANK and len(templates) > MAX_AT_TOP_RANK:
        raise ValueError(
            f"templates has {len(templates):,} rows that span four dimensions, where the limit "
            f"is {MAX_AT_TOP_RANK:,}. Use fewer, or run kmeans_step on a sample."
        )
    # Projected on `spread`, the templates lie on a smaller sphere with the same Gaussian
    # moments. If that sphere is tiny its centre is lost in rounding, so keep one axis more.
    basis = spread
    if lengths(spread @ templates[0]) < 0.01 and (span := _row_space(templates)) is not None:
        basis = span
    points, to_sphere = normalize(templates @ basis.T), 1 / mean_radius(templates.shape[1])
    if len(basis) == 2 < len(templates):
        return _arc_moments(points) @ basis * to_sphere

    moments, rounding = _wall_moments(differences @ spread.T)
    suspect = rounding > _WORST_ROUNDING * lengths(moments)
    if (lost := ~moments.any(axis=1)).any():
        # Rounding has hidden these templates from the hull and given their cells to others.
        suspect[KDTree(points).query(points[lost], min(len(points), 8))[1]] = True
    delicate, moments = np.flatnonzero(suspect), moments @ spread
    if delicate.size and len(basis) > 2:
        # A tiny cell's moment is a small difference of large wall terms. Integrating
        # over the cell itself adds only terms that point the same way.
        cones, owners = refine(*cell_cones(points, delicate))
        integrals = cell_sums(integrate(cones, order=8), owners, len(points))[delicate]
        moments[delicate] = integrals @ basis * mean_radius(len(basis))
    return moments * to_sphere


def _row_space(rows: Array) -> Array | None:
    """Return an orthonormal basis of the rows' span, or None past MAX_RANK dimensions."""
    basis, residuals = np.empty((0, rows.shape[1])), rows.copy()
    while (sizes := lengths(residuals)).max() > ROUNDING:
        if len(basis) == MAX_RANK:
            return None
        axis = normalize(residuals[sizes.argmax()])
        axis = normalize(axis - (basis @ axis) @ basis)
        residuals -= np.outer(residuals @ axis, axis)
        basis = np.vstack([basis, axis])
    return basis


def _arc_moments(points: Array) -> Array:
    """Return Gaussian moments on the circle, where each points at the middle of its arc."""
    angles = np.arctan2(points[:, 1], points[:, 0])
    order = np.argsort(angles)
    ahead = np.diff(angles[order], append=angles[order[0]] + 2 * np.pi)
    behind = np.roll(ahead, 1)
    middles = angles[order] + (ahead - behind) / 4
    sizes = np.sin((ahead + behind) / 4) / np.sqrt(2 * np.pi)
    moments = np.empty_like(points)
    moments[order] = sizes[:, None] * np.column_stack([np.cos(middles), np.sin(middles)])
    return moments


def _wall_moments(points: Array) -> tuple[Array, Array]:
    """Return the Gaussian moments by the wall formula, and the rounding error of each."""
    count = len(points)
    tails, heads, angles, doubts = external_angles(points)
    edges = points[tails] - points[heads]
    weights = angles / (np.sqrt(2 * np.pi) * lengths(edges))
    moments = cell_sums(edges, tails, count, weights) - cell_sums(edges, heads, count, weights)
    errors = np.finfo(float).eps * weights + doubts / np.sqrt(2 * np.pi)
    totals = np.bincount(tails, errors, count) + np.bincount(heads, errors, count)
    return moments, np.finfo(float).eps / 4 + np.abs(totals)


def external_angles(points: Array) -> tuple[Indices, Indices, Array, Array | float]:
    """Return the ends of the hull's edges, their external angles, and Qhull's error in those.

    The points must be of full rank. A flat facet is cut into simplices, whose extra edges
    get the angle zero.
    """
    count, rank = points.shape
    if rank == 1:
        return points.argmin(axis=0), points.argmax(axis=0), np.ones(1), 0.0
    # Stretching changes no face of the hull, and spares Qhull a nearly flat body.
    stretch = 1 / np.ptp(points, axis=0)
    # In rank four Qhull's own cuts of a flat facet may overlap. Joggling the points by a
    # few roundings gives proper ones; the angles are then taken at the true points.
    # In rank three, working depth first (Q7) keeps a large hull in the cache.
    hull = ConvexHull(points * stretch, qhull_options="QJ1e-14" if rank == 4 else "Qt Q12 Q7")
    facets = hull.simplices.astype(np.intp)
    if rank == 2:
        return facets[:, 0], facets[:, 1], np.full(len(facets), 0.5), 0.0
    if rank == 3:
        normals = normalize(hull.equations[:, :3] * stretch)
        facet, corner = np.nonzero(hull.neighbors > np.arange(len(facets))[:, None])
        tails, heads = facets[facet, corner - 1], facets[facet, corner - 2]
        left, right = normals[facet], normals[hull.neighbors[facet, corner]]
        # Qhull gives nearly flat neighbours one normal, which is not quite square to their edges.
        skews = np.abs(np.vecdot(left - right, normalize(points[tails] - points[heads])))
        return tails, heads, angles_between(left, right) / (2 * np.pi), skews / (2 * np.pi)

    # In rank four, the angle is what the tetrahedra around an edge leave of a full turn.
    orders = [[*edge, *({0, 1, 2, 3} - {*edge})] for edge in combinations(range(4), 2)]
    tails, heads, left, right = np.sort(facets)[:, orders].reshape(-1, 4).T
    axes = normalize(points[heads] - points[tails])

    def across(tips: Indices) -> Array:
        # Start from the nearer end of the edge: the shorter arm loses fewer digits.
        arms, others = points[tips] - points[tails], points[tips] - points[heads]
        arms = np.where((lengths(arms) < lengths(others))[:, None], arms, others)
        return normalize(arms - np.vecdot(arms, axes)[:, None] * axes)

    edges, edge_of = np.unique(tails * count + heads, return_inverse=True)
    turns = np.bincount(edge_of, angles_between(across(left), across(right)))
    return edges // count, edges % count, (2 * np.pi - turns) / (4 * np.pi), 0.0
