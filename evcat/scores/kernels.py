"""The compiled loops of the CRPS and the FSS. Imported on first use, as numba is slow to load."""

from functools import lru_cache

import numpy as np

from evcat.runtime.jit import kernel

_TILE = 256  # Cells sorted side by side, so that each comparison is a vector instruction.


@lru_cache(maxsize=8)
def _network(size: int) -> np.ndarray:
    """The comparisons of Batcher's merge-exchange sort, as (lower, upper) positions."""
    index = np.arange(size)
    top = 1 << (size - 1).bit_length() >> 1
    pairs, p = [np.empty((0, 2), np.int64)], top
    while p:
        q, r, d = top, 0, p
        while d:
            lower = index[: size - d][index[: size - d] & p == r]
            pairs.append(np.stack([lower, lower + d], axis=1))
            q, r, d = q >> 1, p, q - p
        p >>= 1
    return np.concatenate(pairs)


def ensemble_sums(members: np.ndarray, truth: np.ndarray, low: float, high: float) -> np.ndarray:
    """Per cell: how many members are valid, Σ|xᵢ − y| and Σ|xᵢ − xⱼ| over i < j.

    All values are first limited to [low, high].
    """
    rows = np.ascontiguousarray(members).reshape(len(members), -1).view()
    rows.flags.writeable = False  # One signature for read-only and writable arrays.
    out = np.zeros((3, truth.size))
    known = np.clip(truth.astype(np.float64).ravel(), low, high)
    _ensemble_sums(rows, known, _network(len(members)), low, high, out)
    return out.reshape(3, *truth.shape)


@kernel
def _exchange(lower: np.ndarray, upper: np.ndarray) -> None:
    for c in range(len(lower)):
        a, b = lower[c], upper[c]
        lower[c] = a if a < b else b
        upper[c] = a if a > b else b


@kernel
def _ensemble_sums(
    members: np.ndarray,
    truth: np.ndarray,
    network: np.ndarray,
    low: float,
    high: float,
    out: np.ndarray,
) -> None:
    size, cells = members.shape
    tile = np.zeros((size, _TILE), members.dtype)
    last = np.full(1, np.inf, members.dtype)[0]
    for start in range(0, cells, _TILE):
        stop = min(start + _TILE, cells)
        count, error, spread = out[0, start:stop], out[1, start:stop], out[2, start:stop]
        known = truth[start:stop]
        for i in range(size):
            source, row = members[i, start:stop], tile[i]
            for c in range(stop - start):
                value = source[c]
                row[c] = value if value == value else last  # Missing members sort to the end.
                count[c] += 1.0 if value == value else 0.0
        for k in range(len(network)):
            _exchange(tile[network[k, 0]], tile[network[k, 1]])
        for i in range(size):
            row = tile[i]
            for c in range(stop - start):
                apart = min(max(np.float64(row[c]), low), high) - known[c]
                apart = apart if i < count[c] else 0.0
                error[c] += abs(apart)
                spread[c] += (2 * i + 1 - count[c]) * apart


@kernel
def summed_areas(cells: np.ndarray) -> np.ndarray:
    """Element (y, x) is the sum of the uint8 `cells[:y, :x]`."""
    ny, nx = cells.shape
    table = np.empty((ny + 1, nx + 1), np.int32)
    table[0] = 0
    table[:, 0] = 0
    for y in range(ny):
        source, above, row = cells[y], table[y, 1:], table[y + 1, 1:]
        running = 0
        for x in range(nx):
            running += source[x]
            row[x] = above[x] + running
    return table


@kernel
def fraction_sums(
    ours: np.ndarray, theirs: np.ndarray, weights: np.ndarray, boxes: np.ndarray
) -> np.ndarray:
    """Per box, the weighted Σ(a − b)² and Σ(a² + b²) of the counts in two summed-area tables.

    A box is the table's (top, bottom, left, right) for the first cell.
    """
    ny, nx = weights.shape
    errors, worst = np.zeros((len(boxes), nx)), np.zeros((len(boxes), nx))
    for y in range(ny):
        weight = weights[y]
        for k in range(len(boxes)):
            top, bottom, left, right = y + boxes[k, 0], y + boxes[k, 1], boxes[k, 2], boxes[k, 3]
            if ours[top, -1] == ours[bottom, -1] and theirs[top, -1] == theirs[bottom, -1]:
                continue
            a0, a1, a2, a3 = (
                ours[bottom, right:],
                ours[bottom, left:],
                ours[top, right:],
                ours[top, left:],
            )
            b0, b1, b2, b3 = (
                theirs[bottom, right:],
                theirs[bottom, left:],
                theirs[top, right:],
                theirs[top, left:],
            )
            error, most = errors[k], worst[k]
            for x in range(nx):
                a = np.float64(np.int32(a0[x] - a1[x] - a2[x] + a3[x]))
                b = np.float64(np.int32(b0[x] - b1[x] - b2[x] + b3[x]))
                error[x] += weight[x] * (a - b) * (a - b)
                most[x] += weight[x] * (a * a + b * b)
    sums = np.zeros((2, len(boxes)))
    for k in range(len(boxes)):
        for x in range(nx):
            sums[0, k] += errors[k, x]
            sums[1, k] += worst[k, x]
    return sums
