"""Eight cards in lanes: the points that their lines may have, and their calibrated loss."""

from typing import NamedTuple

import numpy as np

from .cells import Cells
from .jit import allocating, inline, routine
from .lanes import LANES, Array, Lanes, full, lanes, maximum, minimum, where
from .logistic import clip
from .models import Models
from .newton import Fit, Precision, differentiate, minimise, new_fit
from .scratch import empty, zeros
from .table import Record, Table


class Bounds(NamedTuple):
    """Each array is (size, LANES)."""

    least: Array
    most: Array
    needed: Array  # 1 for the line that stands for a required variable, and so cannot have 0


class Cards(NamedTuple):
    """The best points so far in each lane, and room to try others."""

    points: Array  # (size, LANES)
    curve: Array  # (3, LANES) their INTERCEPT, SCALE and LOSS
    totals: Cells  # with the total as the only line
    fit: Fit


INTERCEPT, SCALE, LOSS = range(3)


@allocating
def bounds_of(table: Table, models: Models) -> Bounds:
    rows = zeros((3, int(models[0].length), LANES), np.float32)
    bounds = Bounds(rows[0], rows[1], rows[2])
    for lane in range(len(models)):
        for j in range(len(bounds.least)):
            line = table.lines[models[lane].lines[j]]
            bounds.least[j, lane], bounds.most[j, lane] = line.min_points, line.max_points
            if table.variables[line.variable].required:
                bounds.needed[j, lane] = _leads_its_variable(table, models[lane], j)
    return bounds


@routine
def _leads_its_variable(table: Table, model: Record, j: int) -> bool:
    lines, effects = model.lines, model.coefficients
    for other in range(model.length):
        stronger = abs(effects[other]) - abs(effects[j])
        sibling = table.lines[lines[other]].variable == table.lines[lines[j]].variable
        if sibling and (stronger > 0 or (stronger == 0 and other < j)):
            return False
    return True


@inline
def allows(bounds: Bounds, j: int, points: Lanes) -> Lanes:
    within = (points >= lanes(bounds.least)[j]) & (points <= lanes(bounds.most)[j])
    return within & (abs(points) >= lanes(bounds.needed)[j])


@inline
def allowed_near(bounds: Bounds, j: int, points: Lanes, pull: Lanes) -> Lanes:
    """The nearest allowed points. A line that cannot have 0 goes the way of `pull` if it may."""
    least, most = lanes(bounds.least)[j], lanes(bounds.most)[j]
    points = clip(points, least, most)
    one = where(((pull >= 0.0) & (most > 0.0)) | (least == 0.0), 1.0, -1.0)
    return where(abs(points) < lanes(bounds.needed)[j], one, points)


@allocating
def new_cards(cells: Cells) -> Cards:
    size = cells.design.shape[1] - 1
    totals = Cells(empty((len(cells.design), 2, LANES), np.float32), cells.counts)
    points, curve = zeros((size, LANES), np.float32), zeros((3, LANES), np.float32)
    fit = new_fit(2)
    lanes(curve)[LOSS], lanes(fit.lower)[SCALE] = full(np.inf), full(0.0)
    return Cards(points, curve, totals, fit)


@routine
def try_points(
    cells: Cells, cards: Cards, points: Array, start: tuple[Lanes, Lanes, Lanes], tolerance: float
) -> Lanes:
    """Calibrate these points, keep them in the lanes where they win, and return those lanes.

    `start` is a first intercept and scale, and the loss to beat. With an infinite tolerance, the
    points are judged at that intercept and scale.
    """
    intercept, scale, bar = start
    design, totals = lanes(cells.design), lanes(cards.totals.design)
    low, high = full(np.inf), full(-np.inf)
    for cell in range(len(design)):
        total = full(0.0)
        for j in range(len(points)):
            total += points[j] * design[cell, 1 + j]
        totals[cell, 1], low, high = total, minimum(total, low), maximum(total, high)
    # Measured from the total at even odds, the two parameters stay apart on separable data too.
    origin = clip(-intercept / (scale + 1e-9), low, high)
    for cell in range(len(design)):
        totals[cell, 0], totals[cell, 1] = full(1.0), totals[cell, 1] - origin

    fitted, curve, kept = lanes(cards.fit.coefficients), lanes(cards.curve), lanes(cards.points)
    fitted[INTERCEPT], fitted[SCALE] = intercept + scale * origin, scale
    lanes(cards.fit.reach)[SCALE] = 0.25 * (high - low) + 1e-6
    if tolerance < np.inf:
        loss = minimise(cards.totals, cards.fit, Precision(0.0, tolerance), bar)
    else:
        loss = differentiate(cards.totals, cards.fit, 0.0)
    wins = loss < bar
    curve[INTERCEPT] = where(wins, fitted[INTERCEPT] - fitted[SCALE] * origin, curve[INTERCEPT])
    curve[SCALE] = where(wins, fitted[SCALE], curve[SCALE])
    curve[LOSS] = where(wins, loss, curve[LOSS])
    for j in range(len(points)):
        kept[j] = where(wins, points[j], kept[j])
    return wins


@routine
def store_cards(cards: Cards, out: Models) -> None:
    for lane in range(len(out)):
        card = out[lane]
        card.loss, card.intercept = cards.curve[LOSS, lane], cards.curve[INTERCEPT, lane]
        for j in range(len(cards.points)):
            card.points[j] = int(cards.points[j, lane])
            card.coefficients[j] = cards.points[j, lane] * cards.curve[SCALE, lane]
