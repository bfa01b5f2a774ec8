import numpy as np
import pytest
from oracles import unit

from vmfbias._threads import team
from vmfbias.cluster import loops
from vmfbias.cluster.iteration import Crew, start_cells
from vmfbias.cluster.points import Points


def arc(cosines):
    chords = np.sqrt((2 - 2 * cosines).clip(0))
    return chords + chords**3 / 24 + 3 * chords**5 / 640


@pytest.mark.parametrize("count", [2, 3, 4, 5, 41])
def test_rank_matches_sorting(count):
    scores = np.random.default_rng(count).integers(-9, 10, (count, 101)).astype(np.float32) / 9
    winners, (best, second) = np.empty(101, np.int32), np.empty((2, 101), np.float32)
    scales, rows = 2.0 ** (np.arange(202) % 5), np.arange(0, 202, 2)
    loops.rank(np.float32(scores / scales[rows]), scales, rows, (winners, best, second))
    np.testing.assert_array_equal(winners, scores.argmax(axis=0))
    np.testing.assert_array_equal([second, best], np.sort(scores, axis=0)[-2:])


def test_arc_grows_with_the_angle_and_never_faster():
    angles = np.linspace(0, np.pi, 1001)
    slopes = np.diff([loops.arc(cosine) for cosine in np.cos(angles)]) / np.diff(angles)
    assert ((slopes > 0) & (slopes < 1 + 1e-9)).all()
    assert slopes[:500].min() > 0.95


@pytest.mark.parametrize(("n", "d", "count"), [(500, 2, 2), (2000, 10, 8), (8000, 3, 120)])
def test_the_bounds_hold_at_every_step(n, d, count):
    X = unit(np.random.default_rng(n).standard_normal((n, d)))
    points, reach = Points(X), 0.0
    cells = start_cells(points, X[:count], None)
    with team(1) as share:
        crew = Crew(points, cells, share, 1, 40)
        for _ in range(40):
            moves = crew.reassign(reach)
            distances = arc(X @ cells.centres.T)
            near = cells.near + cells.travel[cells.labels]
            assert (distances[np.arange(n), cells.labels] <= near).all()
            distances[np.arange(n), cells.labels] = np.inf
            assert (distances.min(axis=1) >= cells.far - reach).all()
            crew.update(moves)
            reach += cells.drifts.max()


@pytest.mark.parametrize("seed", range(20))
def test_multiply_matches_numpy_at_every_ragged_edge(seed):
    rng = np.random.default_rng(seed)
    m, count, d = rng.integers(1, [10, 6, 70])
    table, centres = (np.float32(rng.integers(-9, 10, (rows, d))) for rows in (12, count))
    rows, out = rng.permutation(12)[:m], np.full((count, m), np.nan, np.float32)
    loops.multiply(table, rows, centres, out)
    np.testing.assert_array_equal(out, centres @ table[rows].T)


def test_a_loop_compiles_where_nothing_can_be_kept():
    # A function with no source file has no cache, just like one in a read-only installation.
    assert loops.compiled(eval("lambda x: 2 * x"))(21) == 42
