"""Fitting models exactly, and rounding those that could beat the best card."""

from typing import NamedTuple

import numpy as np

from .cards import LOSS, Bounds, bounds_of, store_cards
from .cells import count_cells
from .climbing import Climb, improve
from .jit import allocating, kernel, routine
from .lanes import LANES, Lanes, any_lane, full, lanes, where
from .models import Models, charge_reversals
from .newton import Fit, Precision, minimise, new_fit
from .rounding import Rounding, round_fit
from .scratch import empty
from .table import Table

SWEEPS = 3  # over the points, where rounding has lost much


class Plan(NamedTuple):
    precision: Precision
    rounding: Rounding


@kernel
def fit_models(
    table: Table, models: Models, cards: Models, plan: Plan, bar: float, start: int, stop: int
) -> None:
    """Refit a range of batches of eight in place. If `cards` has room, write their roundings there.

    Points never do better than real coefficients. So a batch in which no fit is below `bar` is not
    rounded, and its cards have an infinite loss.
    """
    for first in range(start * LANES, stop * LANES, LANES):
        _fit_batch(table, models[first : first + LANES], cards[first : first + LANES], plan, bar)


@allocating
def _fit_batch(table: Table, batch: Models, out: Models, plan: Plan, bar: float) -> None:
    precision, rounding = plan
    cells, bounds = count_cells(table, batch), bounds_of(table, batch)
    fit = _warm_start(table, batch, bounds)
    loss = minimise(cells, fit, precision, full(np.inf))
    _store(fit, loss, batch)
    for lane in range(len(out)):
        out[lane] = batch[lane]
        out[lane].loss = np.inf

    floor = loss - _penalty(fit, precision.ridge)
    hopeful = any_lane(floor < bar) & ((1 << len(out)) - 1)
    if hopeful:
        rounded = round_fit(cells, fit, bounds, rounding, floor, bar)
        reached = lanes(rounded.curve)[LOSS]
        if hopeful & any_lane((reached > loss + rounding.gap) & (reached < np.inf)):
            improve(cells, rounded, bounds, Climb(SWEEPS, 1, 0, rounding.tolerance))
        store_cards(rounded, out)
    charge_reversals(table, batch)
    charge_reversals(table, out)


@allocating
def _warm_start(table: Table, models: Models, bounds: Bounds) -> Fit:
    size = len(bounds.least)
    fit = new_fit(1 + size)
    for lane in range(len(models)):
        fit.coefficients[0, lane] = models[lane].intercept
        for j in range(size):
            fit.coefficients[1 + j, lane] = models[lane].coefficients[j]
            fit.reach[1 + j, lane] = table.lines[models[lane].lines[j]].reach
    for j in range(size):
        lanes(fit.lower)[1 + j] = where(lanes(bounds.least)[j] < 0.0, -np.inf, 0.0)
        lanes(fit.upper)[1 + j] = where(lanes(bounds.most)[j] > 0.0, np.inf, 0.0)
    return fit


@allocating
def _store(fit: Fit, loss: Lanes, models: Models) -> None:
    losses = empty((1, LANES), np.float32)
    lanes(losses)[0] = loss
    for lane in range(len(models)):
        model = models[lane]
        model.loss, model.intercept = losses[0, lane], fit.coefficients[0, lane]
        for j in range(model.length):
            model.coefficients[j] = fit.coefficients[1 + j, lane]


@routine
def _penalty(fit: Fit, ridge: float) -> Lanes:
    beta, square = lanes(fit.coefficients), full(0.0)
    for j in range(1, len(beta)):
        square += beta[j] * beta[j]
    return square * (0.5 * ridge)
