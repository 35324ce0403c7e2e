"""Keeping the best of many models."""

import numpy as np

from .jit import allocating, kernel, routine
from .models import Models
from .scratch import empty
from .table import Record

ROUNDS_TO_ZERO = 0.1  # as a share of the largest coefficient


@kernel
def fittest(kept: Models, new: Models, tolerance: float, handicap: float, out: Models) -> int:
    """Fill `out` with the best of both, best first, and return how many there are.

    Losses within `tolerance` mean the same fit by other lines, of which one is enough. A model with
    a coefficient that would round to 0 is ranked as if it had `handicap` more loss.
    """
    return _merge(kept, new, tolerance, handicap, out)


@allocating
def _merge(kept: Models, new: Models, tolerance: float, handicap: float, out: Models) -> int:
    losses = empty(len(kept) + len(new), np.float32)
    order, n_finite = empty(len(losses), np.int64), 0
    for index in range(len(losses)):
        model = kept[index] if index < len(kept) else new[index - len(kept)]
        losses[index] = model.loss + (handicap if handicap and _has_zero(model) else 0.0)
        if losses[index] < np.inf:
            place = n_finite
            while place and losses[index] < losses[order[place - 1]]:
                order[place] = order[place - 1]
                place -= 1
            order[place], n_finite = index, n_finite + 1

    count, last = 0, -np.inf
    for place in range(n_finite):
        index = order[place]
        if count < len(out) and losses[index] > last + tolerance:
            out[count] = kept[index] if index < len(kept) else new[index - len(kept)]
            count, last = count + 1, losses[index]
    return count


@routine
def _has_zero(model: Record) -> bool:
    smallest, largest = np.inf, 0.0
    for j in range(model.length):
        size = float(abs(model.coefficients[j]))
        smallest, largest = min(smallest, size), max(largest, size)
    return smallest < ROUNDS_TO_ZERO * largest
