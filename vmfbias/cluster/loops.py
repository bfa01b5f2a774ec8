"""The loops over single points, compiled by Numba.

They fill arrays that the caller provides and release the interpreter lock, so
threads can share the work. `values`, `columns` and `starts` are the three
arrays of a CSR matrix; a dense table is its flattened values and two Nones.
An unsigned index spares Numba the test for a negative one. They are in one file
because Numba's cache does not notice a change to a loop that it found in another.
"""

from collections.abc import Callable
from math import asin, frexp, ldexp, sin, sqrt
from typing import Any, NamedTuple

import numpy as np
from numba import njit
from numpy.typing import NDArray

from .._checks import Array, Indices
from ..kmeans import CANCELLED, TIE

Floats = NDArray[np.floating[Any]]
Labels = NDArray[np.int32]
Unsigned = NDArray[np.unsignedinteger[Any]]
Layout = Unsigned | None
Ranks = tuple[Labels, Floats, Floats]  # each point's winner, its score, and the second best

SHORT_ROW = 10
"""Rows of up to this many entries are multiplied fastest as the columns of a matrix."""

FEW = 32
"""With at most this many centres, and at least this many columns, `multiply` outruns BLAS."""


class Panel(NamedTuple):
    """Centres in float32, and how many points to score against them at a time."""

    centres: Floats  # (K, d) for dense points, and (d, K) for sparse ones
    tile: int


class Plan(NamedTuple):
    """How to score the points that are in doubt."""

    error: float  # the most by which a float32 cosine can be wrong
    panel: Panel  # all the centres
    fast: Indices  # the centres to try first, if any
    fast_panel: Panel
    spared: float  # the largest drift of all, less the largest outside `fast`


class Cells(NamedTuple):
    """The state of a run: the centres, who belongs to each, and the bounds that prove it.

    Measured by `arc`, a point is at most ``near + travel[label]`` from its own centre, and at
    least ``far - reach`` from every other, where `reach` adds up each step's largest drift. So
    the bounds loosen by themselves, and a step writes nothing for a point that is not in doubt.
    """

    centres: Array  # (K, d) unit rows
    rounded: Floats  # the same in float32
    sums: Array  # (K, d) of each cell's weighted directions
    sizes: Array  # (K,) the weight in each sum
    traffic: Array  # (K,) all the weight that came or went: it measures the sum's rounding error
    drifts: Array  # (K,) the angle that each centre moved at the last update
    travel: Array  # (K,) and in all the updates so far
    stayed: NDArray[np.bool_]  # (K,) cells that had no mean direction at the last update
    weights: Array  # (n,)
    labels: Labels  # (n,)
    near: Array  # (n,)
    far: Array  # (n,)


def compiled(loop: Callable[..., Any]) -> Callable[..., Any]:
    """Compile at first use and keep the result on disk. Sums may be taken in any order."""
    options: dict[str, Any] = {"fastmath": {"reassoc", "contract"}, "error_model": "numpy"}
    try:
        return njit(nogil=True, cache=True, **options)(loop)
    except RuntimeError:  # neither the module's folder nor the user's cache can be written to
        return njit(nogil=True, **options)(loop)


# Reading the rows, in float64


@compiled
def measure(values: Floats, starts: Layout, d: int, scales: Array, first: int, last: int) -> None:
    """Find 1 / length for each row: 0 if it is zero, NaN if it is not of ordinary size."""
    for i in range(first, last):
        row = values[i * d : (i + 1) * d] if starts is None else values[starts[i] : starts[i + 1]]
        squares = total = 0.0
        for j in range(len(row)):
            squares += np.float64(row[j]) * row[j]
            total += abs(row[j])
        scales[i] = 1 / sqrt(squares) if 1e-60 < squares < 1e60 else 0 if total == 0 else np.nan


@compiled
def rescale(values: Floats, starts: Layout, d: int, rows: Indices) -> None:
    """Bring rows to ordinary size, in place, by a power of two so that no digit is lost."""
    for i in rows:
        row = values[i * d : (i + 1) * d] if starts is None else values[starts[i] : starts[i + 1]]
        largest = 0.0
        for value in row:
            largest = max(largest, abs(value))
        power = frexp(largest)[1]
        for j in range(len(row)):
            row[j] = ldexp(np.float64(row[j]), -power)


@compiled
def dot(values: Floats, columns: Layout, starts: Layout, i: int, vector: Array) -> float:
    """Return the product of row `i` with a vector."""
    total = 0.0
    if columns is None or starts is None:
        for j in range(len(vector)):
            total += values[np.uintp(i * len(vector) + j)] * vector[j]
    else:
        for j in range(starts[i], starts[i + 1]):
            total += values[j] * vector[columns[j]]
    return total


@compiled
def cosines(
    values: Floats,
    columns: Layout,
    starts: Layout,
    scales: Array,
    centres: Array,
    choices: Labels,
    out: Array,
    first: int,
    last: int,
) -> None:
    """Find the cosine of each row `i` with each of ``centres[choices[i]]``."""
    for i in range(first, last):
        for j in range(out.shape[1]):
            out[i, j] = scales[i] * dot(values, columns, starts, i, centres[choices[i, j]])


# Moving the centres. A move is a row's number, the label it had and the label it has.


@compiled
def transfer(
    values: Floats,
    columns: Layout,
    starts: Layout,
    scales: Array,
    cells: Cells,
    moves: Labels,
    first: int,
    last: int,
) -> None:
    """Move rows from one cell's sum to another's, touching only cells `first` to `last`."""
    sums, sizes, traffic, weights = cells.sums, cells.sizes, cells.traffic, cells.weights
    d = sums.shape[1]
    for p in range(len(moves)):
        i = moves[p, 0]
        for k, weight in ((moves[p, 1], -weights[i]), (moves[p, 2], weights[i])):
            if first <= k < last:
                sizes[k] += weight
                traffic[k] += abs(weight)
                factor = weight * scales[i]
                if columns is None or starts is None:
                    for j in range(d):
                        sums[k, j] += factor * values[np.uintp(i * d + j)]
                else:
                    for j in range(starts[i], starts[i + 1]):
                        sums[k, columns[j]] += factor * values[j]


@compiled
def recentre(cells: Cells, k: int) -> None:
    """Move centre `k` to the direction of its sum, if that has one, and record the drift."""
    centre, rounded, total = cells.centres[k], cells.rounded[k], cells.sums[k]
    squares = drift = 0.0
    for j in range(len(total)):
        squares += total[j] * total[j]
    cells.stayed[k] = sqrt(squares) <= CANCELLED * cells.sizes[k]
    if not cells.stayed[k]:
        for j in range(len(total)):
            entry = total[j] / sqrt(squares)
            drift += (entry - centre[j]) * (entry - centre[j])
            centre[j] = rounded[j] = entry
    cells.drifts[k] = 2 * asin(min(sqrt(drift) / 2, 1.0))
    cells.travel[k] += cells.drifts[k]


@compiled
def update(
    values: Floats,
    columns: Layout,
    starts: Layout,
    scales: Array,
    cells: Cells,
    moves: Labels,
    first: int,
    last: int,
) -> None:
    """Bring the sums and centres of cells `first` to `last` up to date."""
    transfer(values, columns, starts, scales, cells, moves, first, last)
    labels, worn = cells.labels, np.zeros(len(cells.sums), np.bool_)
    for k in range(first, last):
        if cells.traffic[k] > 64 * cells.sizes[k]:  # so much has cancelled: take the sum afresh
            worn[k], cells.sums[k], cells.sizes[k], cells.traffic[k] = True, 0, 0, 0
    if worn.any():
        members, count = np.empty((len(labels), 3), np.int32), 0
        for i in range(len(labels)):
            members[count, 0], members[count, 1], members[count, 2] = i, -1, labels[i]
            count += worn[labels[i]]
        transfer(values, columns, starts, scales, cells, members[:count], first, last)
    for k in range(first, last):
        recentre(cells, k)


# Scoring, in float32. Scores have a row for each centre and a column for each point. They are
# products with the rows as given, since a row's length does not change which centre wins it.


@compiled
def score(
    values: Floats, columns: Layout, starts: Layout, rows: Indices, centres: Floats, room: Floats
) -> Floats:
    """Return the products of a panel's centres with `rows`, in the scratch array `room`."""
    count, m = centres.shape[0 if starts is None else 1], len(rows)
    scores, spare = room[: count * m].reshape(count, m), room[count * m :]
    if columns is None or starts is None:
        d = centres.shape[1]
        table, block, single = values.reshape(-1, d), spare[: m * d], values.itemsize == 4
        if d <= SHORT_ROW:
            np.dot(centres, gather(table, rows, block.reshape(d, m).T).T, scores)
        elif count <= FEW <= d and single:
            multiply(table.view(np.float32), rows, centres, scores)
        elif count <= FEW <= d:
            multiply(gather(table, rows, block.reshape(m, d)), np.arange(m), centres, scores)
        elif single and rows[-1] - rows[0] == m - 1:  # rows that lie together need no copy
            np.dot(centres, table[rows[0] : rows[0] + m].view(np.float32).T, scores)
        else:
            np.dot(centres, gather(table, rows, block.reshape(m, d)).T, scores)
    else:
        turned = spare[: m * count].reshape(m, count)
        turned[:] = 0
        score_sparse(values, columns, starts, rows, centres, turned)
        for k in range(count):
            for p in range(m):
                scores[k, p] = turned[p, k]
    return scores


@compiled
def gather(table: Floats, rows: Indices, out: Floats) -> Floats:
    """Copy dense rows to `out`, and return it."""
    for p in range(len(rows)):
        i = np.uintp(rows[p])
        for j in range(table.shape[1]):
            out[p, j] = table[i, j]
    return out


@compiled
def multiply(table: Floats, rows: Indices, centres: Floats, out: Floats) -> None:
    """Find ``centres @ table[rows].T``, reading the rows where they lie.

    BLAS would first repack them, which takes longer than multiplying by a few centres. Four
    rows meet two centres at a time, so that eight sums stay in the processor's registers.
    """
    m, count = len(rows), len(centres)
    for p in range(0, m, 4):
        q, r, s = min(p + 1, m - 1), min(p + 2, m - 1), min(p + 3, m - 1)
        w, x, y, z = table[rows[p]], table[rows[q]], table[rows[r]], table[rows[s]]
        for k in range(0, count, 2):
            h = min(k + 1, count - 1)
            a, b = centres[k], centres[h]
            aw = ax = ay = az = bw = bx = by = bz = np.float32(0)
            for j in range(len(a)):
                aw, bw = aw + a[j] * w[j], bw + b[j] * w[j]
                ax, bx = ax + a[j] * x[j], bx + b[j] * x[j]
                ay, by = ay + a[j] * y[j], by + b[j] * y[j]
                az, bz = az + a[j] * z[j], bz + b[j] * z[j]
            out[k, p], out[k, q], out[k, r], out[k, s] = aw, ax, ay, az
            out[h, p], out[h, q], out[h, r], out[h, s] = bw, bx, by, bz


@compiled
def score_sparse(
    values: Floats, columns: Unsigned, starts: Unsigned, rows: Indices, centres: Floats, out: Floats
) -> None:
    """Add the products of sparse rows with the columns of `centres` to the rows of `out`."""
    for p in range(len(rows)):
        i = rows[p]
        row, where = values[starts[i] : starts[i + 1]], columns[starts[i] : starts[i + 1]]
        odd = len(row) % 4
        for j in range(odd):
            a, u = np.float32(row[j]), where[j]
            for k in range(centres.shape[1]):
                out[p, k] += a * centres[u, k]
        for j in range(odd, len(row), 4):  # four entries to each pass over the scores
            a, b = np.float32(row[j]), np.float32(row[j + 1])
            c, d = np.float32(row[j + 2]), np.float32(row[j + 3])
            u, v, w, x = where[j], where[j + 1], where[j + 2], where[j + 3]
            for k in range(centres.shape[1]):
                out[p, k] += (
                    a * centres[u, k] + b * centres[v, k] + c * centres[w, k] + d * centres[x, k]
                )


@compiled
def rank(scores: Floats, scales: Array, rows: Indices, ranks: Ranks) -> None:
    """Find the two highest cosines of each of `rows`, and the centre that gives the highest."""
    (winners, best, second), (count, m) = ranks, scores.shape
    for p in range(m):
        winners[p], best[p], second[p] = 0, -np.inf, -np.inf
    for start in range(0, count, 4):  # four centres to each pass over the records
        for p in range(m):  # many points share each instruction, as nothing here branches
            winner, top, runner = winners[p], best[p], second[p]
            for offset in range(4):
                k = start + offset
                padding = np.float32(0 if k < count else -np.inf)
                score = scores[np.uintp(min(k, count - 1)), p] + padding
                winner = max(winner, np.int32(k * (score > top)))
                loser = top if score > top else score
                top = score if score > top else top
                runner = loser if loser > runner else runner
            winners[p], best[p], second[p] = winner, top, runner
    for p in range(m):
        scale = scales[np.uintp(rows[p])]
        best[p], second[p] = best[p] * scale, max(second[p] * scale, -2)


# Labelling the points, and keeping the bounds that `Cells` describes


@compiled
def arc(cosine: float) -> float:
    """Return nearly the angle with this cosine: three terms of its series in the chord.

    The other terms are positive. So this grows with the angle, and never faster, which is
    all that the bounds need.
    """
    square = max(2 - 2 * cosine, 0.0)
    return sqrt(square) * (1 + square * (1 / 24 + square * (3 / 640)))


@compiled
def in_doubt(cells: Cells, reach: float, first: int, last: int) -> Indices:
    """List the points from `first` to `last` whose bounds no longer prove their label."""
    labels, near, far = cells.labels[first:last], cells.near[first:last], cells.far[first:last]
    doubtful, travel = np.empty(len(labels), np.bool_), cells.travel
    for i in range(len(labels)):
        doubtful[i] = near[i] + travel[np.uint32(max(labels[i], 0))] >= far[i] - reach
    rows, count = np.empty(len(labels), np.intp), 0
    for i in range(len(labels)):  # a pass of its own, with no branch to guess wrong
        rows[np.uintp(count)] = first + i
        count += doubtful[i]
    return rows[:count]


@compiled
def tighten(
    cells: Cells,
    reach: float,
    rows: Indices,
    fast: Indices,
    spared: float,
    ranks: Ranks,
    error: float,
    doubtful: Indices,
) -> int:
    """Renew bounds from scores against the `fast` centres; list and count those still in doubt.

    The other centres drifted less than `reach` allows for, by at least `spared`.
    """
    labels, near, far, travel = cells.labels, cells.near, cells.far, cells.travel
    (winners, best, second), count = ranks, 0
    for p in range(len(rows)):
        i, rival = rows[p], best[p]
        if fast[winners[p]] == labels[i]:
            near[i], rival = arc(best[p] - error) - travel[labels[i]], second[p]
        far[i] = min(far[i] + spared, arc(rival + error) + reach)
        doubtful[count] = i
        count += near[i] + travel[labels[i]] >= far[i] - reach
    return count


@compiled
def break_ties(
    values: Floats,
    columns: Layout,
    starts: Layout,
    scales: Array,
    centres: Array,
    rows: Indices,
    scores: Floats,
    ranks: Ranks,
    error: float,
) -> None:
    """Choose the winner in float64 wherever float32 cannot tell."""
    winners, best, second = ranks
    for p in range(len(rows)):
        if second[p] + error >= best[p] - error:
            row, record = rows[p], -2.0
            for k in range(len(centres) - 1, -1, -1):  # backwards, so that a tie goes to the first
                if scores[k, p] * scales[row] + error >= best[p] - error:
                    cosine = scales[row] * dot(values, columns, starts, row, centres[k])
                    if cosine >= record - TIE:
                        winners[p], record = k, max(record, cosine)
            second[p] = best[p]  # the highest score may now be a loser's


@compiled
def settle(
    cells: Cells, reach: float, rows: Indices, ranks: Ranks, error: float, moves: Labels
) -> int:
    """Label points and renew their bounds. List and count the moves that carry weight."""
    labels, near, far, travel = cells.labels, cells.near, cells.far, cells.travel
    (winners, best, second), weights, count = ranks, cells.weights, 0
    arcs = np.empty((2, len(rows)))
    for p in range(len(rows)):  # apart from the rest, so that many points share each square root
        arcs[0, p], arcs[1, p] = arc(best[p] - error), arc(second[p] + error)
    for p in range(len(rows)):
        i, k = np.uintp(rows[p]), winners[p]
        near[i], far[i] = arcs[0, p] - travel[np.uint32(k)], arcs[1, p] + reach
        if k != labels[i]:
            moves[count, 0], moves[count, 1], moves[count, 2] = i, labels[i], k
            labels[i] = k
            count += weights[i] > 0
    return count


@compiled
def reassign(
    values: Floats,
    columns: Layout,
    starts: Layout,
    scales: Array,
    cells: Cells,
    plan: Plan,
    reach: float,
    first: int,
    last: int,
) -> Labels:
    """Bring the labels and bounds of points `first` to `last` up to date, and return the moves.

    Points in doubt are tried against the fast centres, if there are any, and then if need
    be against all.
    """
    (error, panel, fast, fast_panel, spared), centres = plan, cells.centres
    rows = in_doubt(cells, reach, first, last)
    tile = min(len(rows), max(panel.tile, fast_panel.tile))
    most = max(len(centres) * panel.tile, len(fast) * fast_panel.tile)  # scores at one time
    room = np.empty(most + (tile * centres.shape[1] if starts is None else most), np.float32)
    ranks = np.empty(tile, np.int32), np.empty(tile, np.float32), np.empty(tile, np.float32)
    if len(fast):
        count = 0
        for start in range(0, len(rows), fast_panel.tile):
            batch = rows[start : start + fast_panel.tile]
            scores = score(values, columns, starts, batch, fast_panel.centres, room)
            rank(scores, scales, batch, ranks)
            count += tighten(cells, reach, batch, fast, spared, ranks, error, rows[count:])
        rows = rows[:count]
    moves, count = np.empty((len(rows), 3), np.int32), 0
    for start in range(0, len(rows), panel.tile):
        batch = rows[start : start + panel.tile]
        scores = score(values, columns, starts, batch, panel.centres, room)
        rank(scores, scales, batch, ranks)
        break_ties(values, columns, starts, scales, centres, batch, scores, ranks, error)
        count += settle(cells, reach, batch, ranks, error, moves[count:])
    return moves[:count]


def iterate(
    values: Floats,
    columns: Layout,
    starts: Layout,
    scales: Array,
    cells: Cells,
    max_iter: int,
    tol: float,
    plan: Plan | None,
    crew: Any,
) -> tuple[int, bool]:
    """Label and update by turns. Return the number of updates, and whether they converged.

    With a `crew` this runs in Python, and hands each half of a step to threads. With a `plan`
    instead it runs compiled, as `iterate_alone`, which spares a small fit Python's calls.
    """
    steps, reach, drift = 0, 0.0, 0.0
    top, n, count = np.intp(0), len(scales), len(cells.centres)  # a bare 0 is a type of its own
    while True:
        if crew is None:
            moves = reassign(values, columns, starts, scales, cells, plan, reach, top, n)
        else:
            moves = crew.reassign(reach)
        converged = steps > 0 and (len(moves) == 0 or 2 * sin(drift / 2) <= tol)
        if converged or steps == max_iter:
            return steps, converged
        if crew is None:
            update(values, columns, starts, scales, cells, moves, top, count)
        else:
            crew.update(moves)
        drift = cells.drifts.max()
        steps, reach = steps + 1, reach + drift


iterate_alone = compiled(iterate)
