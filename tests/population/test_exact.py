from itertools import product

import numpy as np
import pytest
from oracles import cap, embed, orthant_moments, polygon_moments, sample_moments, unit
from scipy.spatial import ConvexHull

import vmfbias as vb
from vmfbias.kmeans import cell_sums
from vmfbias.population.cones import cell_cones, integrate, refine


def ring(count, height, rng):
    angles = rng.uniform(0, 2 * np.pi, count)
    return np.column_stack([np.cos(angles), np.sin(angles), np.full(count, height)])


def with_cluster(templates, extra, size, rng):
    return np.vstack(
        [templates, templates[0] + size * rng.standard_normal((extra, templates.shape[1]))]
    )


def cube(d):
    return unit(list(product([-1, 1], repeat=d)))


def dual(vertices):
    normals = ConvexHull(vertices).equations[:, :-1]
    return normals[np.unique(normals.round(8) + 0, axis=0, return_index=True)[1]]


def six_hundred_cell():
    golden = (1 + np.sqrt(5)) / 2
    even = [p for p in product(range(4), repeat=4) if np.linalg.det(np.eye(4)[list(p)]) > 0.5]
    signed = [np.array([golden * a, b, c / golden, 0]) / 2 for a, b, c in np.sign(cube(3))]
    return np.vstack([cube(4), np.eye(4), -np.eye(4), [v[list(p)] for v in signed for p in even]])


def duoprism(a, b):
    pairs = product(np.exp(2j * np.pi * np.arange(a) / a), np.exp(2j * np.pi * np.arange(b) / b))
    return unit(np.array(list(pairs)).view(float))


# Each case has the accuracy that rounding its input allows: about 1e-16 / separation.
ON_THE_SPHERE = {
    "two": (lambda rng: rng.standard_normal((2, 3)), 1e-14),
    "antipodal": (lambda rng: np.array([[0, 0, 1.0], [0, 0, -1]]), 1e-14),
    "three": (lambda rng: rng.standard_normal((3, 3)), 1e-13),
    "random": (lambda rng: rng.standard_normal((12, 3)), 1e-12),
    "great circle": (lambda rng: ring(7, 0, rng), 1e-12),
    "small circle": (lambda rng: ring(7, 2, rng), 1e-12),
    "tiny circle": (lambda rng: ring(5, 1e4, rng), 1e-10),
    "nearly a circle": (lambda rng: ring(7, 1, rng) + 1e-12 * rng.standard_normal((7, 3)), 1e-11),
    "circle and a pole": (lambda rng: np.vstack([ring(7, 1, rng), [0, 0, 1]]), 1e-12),
    "cube": (lambda rng: cube(3), 1e-14),
    "cap 0.1": (lambda rng: cap(10, 3, 0.1, rng), 1e-11),
    "cap 1e-3": (lambda rng: cap(10, 3, 1e-3, rng), 1e-9),
    "cap 1e-6": (lambda rng: cap(10, 3, 1e-6, rng), 1e-8),
    "cap 1e-9": (lambda rng: cap(10, 3, 1e-9, rng), 1e-5),
    "pair 1e-7 apart": (lambda rng: with_cluster(vb.sample_uniform(8, 3, rng), 1, 1e-7, rng), 3e-8),
    "cluster": (lambda rng: with_cluster(vb.sample_uniform(5, 3, rng), 8, 1e-7, rng), 1e-7),
}


@pytest.mark.parametrize(("make", "accuracy"), ON_THE_SPHERE.values(), ids=ON_THE_SPHERE)
def test_the_sphere_against_sixty_digits(make, accuracy):
    rng = np.random.default_rng(0)
    templates, _ = embed(unit(make(rng)), 3, rng)
    step, expected = vb.population_step(templates), polygon_moments(templates)
    assert step.error == 0
    assert vb.geodesic_distance(step.directions, expected).max() < accuracy
    assert np.abs(step.moments - expected).max() < accuracy


@pytest.mark.parametrize("decimals", [12, 13, 17])
def test_a_grid_of_latitudes_and_longitudes(decimals):
    # Neighbours lie on circles in fours, to within the digits that the reader's file kept.
    def at(polar, azimuth):
        return np.stack(
            [np.sin(polar) * f(azimuth) for f in (np.cos, np.sin)] + [np.cos(polar)], -1
        )

    half = np.pi / 120
    polar, azimuth = (half * (2 * steps.ravel() + 1) for steps in np.indices((60, 120)))
    walls = [np.arctan2(np.sin(p), np.cos(p) * np.cos(half)) for p in (polar - half, polar + half)]
    corners = np.array(
        [at(walls[i], azimuth + s * half) for i, s in [(0, -1), (1, -1), (1, 1), (0, 1)]]
    )
    sides = np.cross(corners, np.roll(corners, -1, axis=0) - corners)
    expected = (sides / np.sinc(np.arcsin(np.linalg.norm(sides, axis=2)) / np.pi)[..., None]).sum(0)
    step = vb.population_step(at(polar, azimuth).round(decimals))
    assert vb.geodesic_distance(step.directions, expected).max() < 1e-9


@pytest.mark.parametrize("d", [4, 5, 300])
def test_five_templates_against_orthant_probabilities(d):
    templates = vb.sample_uniform(5, d, rng=d)
    step = vb.population_step(templates)
    assert step.error == 0
    np.testing.assert_allclose(
        step.moments * vb.mean_radius(d), orthant_moments(templates), atol=1e-14
    )


@pytest.mark.parametrize("d", [2, 3, 4])
def test_the_cells_of_a_cube_are_orthants(d):
    templates, isometry = embed(cube(d), 9, np.random.default_rng(d))
    expected = np.sign(cube(d)) @ isometry * np.sqrt(2 / np.pi) / 2**d / vb.mean_radius(9)
    np.testing.assert_allclose(vb.population_step(templates).moments, expected, atol=1e-15)


@pytest.mark.parametrize("wobble", [0, 1e-15, 1e-14, 1e-13, 1e-11])
@pytest.mark.parametrize(
    "vertices",
    [
        cube(4),
        dual(six_hundred_cell()),
        six_hundred_cell(),
        six_hundred_cell()[:24],
        duoprism(9, 9),
    ],
    ids=["tesseract", "120-cell", "600-cell", "24-cell", "duoprism"],
)
def test_symmetric_polytopes_are_fixed_though_their_facets_are_not_simplices(vertices, wobble):
    rng = np.random.default_rng(0)
    for _ in range(3):
        templates = embed(vertices + wobble * rng.standard_normal(vertices.shape), 4, rng)[0]
        moved = vb.geodesic_distance(vb.population_step(templates).directions, templates)
        assert moved.max() < 1e-11 + 20 * wobble


@pytest.mark.parametrize("radius", [10, 0.1, 1e-4])
def test_the_wall_formula_agrees_with_integrating_over_cells_of_s3(radius):
    templates = cap(9, 4, radius, np.random.default_rng(0))
    cones, owners = refine(*cell_cones(templates, np.arange(3)))
    expected = cell_sums(integrate(cones, 8), owners, 3)
    np.testing.assert_allclose(vb.population_step(templates).moments[:3], expected, atol=1e-11)


def test_s3_against_plain_averaging():
    templates = vb.sample_uniform(12, 4, rng=0)
    means, errors = sample_moments(vb.sample_uniform(200_000, 4, rng=1), templates)
    assert np.abs((vb.population_step(templates).moments - means) / errors).max() < 4.5


@pytest.mark.parametrize("seed", range(60))
def test_moments_balance_updates_stay_home_and_isometries_commute(seed):
    rng = np.random.default_rng(seed)
    d, count, radius = rng.integers(2, 5), rng.integers(2, 40), 10 ** rng.uniform(-5, 1)
    templates = cap(count, d, radius, rng)
    step = vb.population_step(templates)
    assert np.abs(step.moments.sum(axis=0)).max() < 1e-9
    chords = np.linalg.norm(step.directions[:, None] - templates, axis=2)
    assert (chords.argmin(axis=1) == np.arange(count)).all()

    order = rng.permutation(count)
    moved, isometry = embed(templates[order], d + 3, rng)
    there = vb.population_step(moved)
    assert there.error == 0
    np.testing.assert_allclose(there.directions, step.directions[order] @ isometry, atol=1e-7)


@pytest.mark.parametrize("d", [2, 3])
def test_a_hundred_thousand_templates(d):
    templates = vb.sample_uniform(100_000, d, rng=0)
    moves = vb.geodesic_distance(vb.population_step(templates).directions, templates)
    expected = {2: np.pi**2 / 2e10, 3: 0.84e-5}[d]
    assert np.mean(moves**2) == pytest.approx(expected, rel=0.04)
