"""Models that lie one step from others: a line removed, or a threshold moved or doubled."""

import numpy as np

from .distinct import recalls, remember, scramble
from .jit import inline, kernel, routine
from .lanes import Array
from .models import Models, append, has_line, key_of, may_add
from .table import Record, Table

HUGE = 4.0  # in log odds


@kernel
def removals(table: Table, models: Models, size: int, seen: Array, out: Models) -> int:
    """Fill `out` with the models of `size` lines less one line each, weakest line first.

    Passes over those in `seen`, enters the others there, and returns how many were written.
    """
    count = 0
    for place in range(len(models)):
        model = models[place]
        key, tried = key_of(model), 0
        for _ in range(size if model.length == size else 0):
            if count == len(out):
                return count
            gone = _weakest(table, model, tried)
            tried |= 1 << gone
            rest = key - scramble(model.lines[gone])
            if not recalls(seen, rest):
                remember(seen, rest)
                out[count] = model
                _remove(table, out[count], gone)
                count += 1
    return count


@routine
def _weakest(table: Table, model: Record, tried: int) -> int:
    """The line whose removal should cost least, among those without a bit in `tried`."""
    weakest, least = 0, np.inf
    for j in range(model.length):
        cost = model.coefficients[j] * model.coefficients[j] * table.lines[model.lines[j]].curvature
        if not tried >> j & 1 and cost < least:
            weakest, least = j, cost
    return weakest


@inline
def _remove(table: Table, model: Record, gone: int) -> None:
    model.intercept += model.coefficients[gone] * table.lines[model.lines[gone]].average
    model.removed, model.former_loss = model.lines[gone], model.loss
    model.length -= 1
    for j in range(gone, model.length):
        model.lines[j], model.points[j] = model.lines[j + 1], model.points[j + 1]
        model.coefficients[j] = model.coefficients[j + 1]


@kernel
def slides(table: Table, models: Models, distance: int, seen: Array, out: Models) -> int:
    """The first model with each threshold in turn moved by up to `distance`, unless in `seen`."""
    model, count = models[0], 0
    for moved in range(model.length):
        old = int(model.lines[moved])
        for new in range(old - distance, old + distance + 1):
            key = key_of(model) - scramble(old) + scramble(new)
            if _is_free_kin(table, model, old, new) and not recalls(seen, key):
                remember(seen, key)
                out[count] = model
                out[count].lines[moved] = new
                count += 1
    return count


@kernel
def stacks(table: Table, models: Models, out: Models) -> int:
    """If the first model has a huge effect, put a threshold next to it in the weakest line's place.

    Real coefficients gain nothing by that, so no screen would offer it. But two lines have twice
    the points, which leaves finer steps for the others.
    """
    model, strongest, count = models[0], 0, 0
    for j in range(model.length):
        if abs(model.coefficients[j]) > abs(model.coefficients[strongest]):
            strongest = j
    if model.length < 2 or abs(model.coefficients[strongest]) < HUGE:
        return 0
    old, effect = int(model.lines[strongest]), model.coefficients[strongest]
    for new in range(old - 1, old + 2, 2):
        out[count] = model
        stacked = out[count]
        _remove(table, stacked, _weakest(table, model, 1 << strongest))
        if _is_free_kin(table, model, old, new) and may_add(table, stacked, new):
            append(stacked, new)
            stacked.coefficients[model.length - 1] = effect
            stacked.intercept -= effect if new > old else 0.0
            count += 1
    return count


@inline
def _is_free_kin(table: Table, model: Record, old: int, new: int) -> bool:
    """Whether `new` is another usable threshold of the variable that `old` cuts."""
    if not 0 <= new < len(table.lines) or has_line(model, new):
        return False
    line = table.lines[new]
    return line.kin == table.lines[old].kin and line.min_points != line.max_points
