"""Improving cards one line's points at a time, each change judged by the exact loss."""

from typing import NamedTuple

import numpy as np

from .cards import (
    INTERCEPT,
    LOSS,
    SCALE,
    Bounds,
    Cards,
    allowed_near,
    allows,
    bounds_of,
    new_cards,
    store_cards,
    try_points,
)
from .cells import Cells, count_cells
from .jit import allocating, kernel, routine
from .lanes import LANES, Array, any_lane, full, lanes, where
from .models import Models, charge_reversals
from .scratch import empty, zeros
from .table import Table


class Climb(NamedTuple):
    sweeps: int  # over all the lines
    stride: int  # the largest change of points in a sweep
    last_stride: int  # the same for the last line alone, before any sweep
    tolerance: float


@kernel
def climb_cards(table: Table, models: Models, climb: Climb, start: int, stop: int) -> None:
    """Calibrate and improve a range of batches of eight cards, in place."""
    for first in range(start * LANES, stop * LANES, LANES):
        _climb_batch(table, models[first : first + LANES], climb)


@allocating
def _climb_batch(table: Table, batch: Models, climb: Climb) -> None:
    cells, bounds = count_cells(table, batch), bounds_of(table, batch)
    cards = _calibrated(cells, bounds, batch, climb.tolerance)
    improve(cells, cards, bounds, climb)
    store_cards(cards, batch)
    charge_reversals(table, batch)


@allocating
def _calibrated(cells: Cells, bounds: Bounds, models: Models, tolerance: float) -> Cards:
    """The models' own points, or the nearest that are allowed."""
    cards = new_cards(cells)
    points = zeros(cards.points.shape, np.float32)
    for lane in range(len(models)):
        model = models[lane]
        cards.curve[INTERCEPT, lane] = model.intercept
        for j in range(len(points)):
            points[j, lane] = model.points[j]
            if model.points[j]:
                cards.curve[SCALE, lane] = model.coefficients[j] / model.points[j]
    trial, curve = lanes(points), lanes(cards.curve)
    for j in range(len(trial)):
        trial[j] = allowed_near(bounds, j, trial[j], full(0.0))
    try_points(cells, cards, trial, (curve[INTERCEPT], curve[SCALE], curve[LOSS]), tolerance)
    return cards


@allocating
def improve(cells: Cells, cards: Cards, bounds: Bounds, climb: Climb) -> None:
    """Change one line's points after another, until none of them helps in any lane."""
    trial, size = lanes(empty(cards.points.shape, np.float32)), len(cards.points)
    if size:
        _vary(cells, cards, bounds, trial, size - 1, climb.last_stride, climb.tolerance)
    settled = 0
    for turn in range(climb.sweeps * size):
        moved = _vary(cells, cards, bounds, trial, turn % size, climb.stride, climb.tolerance)
        settled = 0 if moved else settled + 1
        if settled == size:
            break


@routine
def _vary(
    cells: Cells, cards: Cards, bounds: Bounds, trial: Array, j: int, stride: int, tolerance: float
) -> bool:
    """Give line j the best points within `stride` of its own. Returns whether any lane changed."""
    curve, points = lanes(cards.curve), lanes(cards.points)
    for i in range(len(trial)):
        trial[i] = points[i]
    origin, moved = points[j] + 0.0, False
    for turn in range(2 * stride):
        trial[j] = origin + (turn // 2 + 1) * (1 if turn % 2 else -1)
        allowed = allows(bounds, j, trial[j]) & (curve[LOSS] < np.inf)  # or the lane has no card
        if any_lane(allowed):
            start = curve[INTERCEPT], curve[SCALE], where(allowed, curve[LOSS] - tolerance, -np.inf)
            moved |= any_lane(try_points(cells, cards, trial, start, tolerance)) != 0
    return moved
