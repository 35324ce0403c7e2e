"""From real coefficients to points.

Near a fit β with Hessian H, the intercept projected out, the points w at the scale a remove
a·wᵀHβ - a²·wᵀHw / 2 from the loss. That needs no exp, so it ranks many roundings, and only the best
few are calibrated.
"""

import math
from typing import NamedTuple

import numpy as np

from .cards import LOSS, Bounds, Cards, allowed_near, allows, new_cards, try_points
from .cells import Cells
from .jit import allocating, inline, routine
from .lanes import LANES, Array, Lanes, any_lane, full, lanes, maximum, minimum, nearest, where
from .logistic import exp
from .newton import Fit
from .scratch import empty, zeros

# Multipliers, relative to the one that just reaches a bound. They go far beyond it, because a line
# whose rows all have one outcome gets a huge coefficient, and loses little if that is cut down.
SMALLEST, LARGEST = 0.5, 4.0
STAGGER = np.arange(LANES, dtype=np.float32)[None] / -LANES
"""Each lane's multipliers are shifted by this part of a step, so copies of one fit round apart."""
MAX_SWEEPS = 4
TRUST = 0.5  # a rounding is expected to cost at least this share of what the quadratic says


class Rounding(NamedTuple):
    multipliers: int
    finalists: int  # runs of multipliers, of which each has its best rounding calibrated
    calibrated: bool  # if not, each rounding is judged at its own multiplier
    tolerance: float
    gap: float  # if rounding loses more than this, the points are climbed


class _Quadratic(NamedTuple):
    hessian: Array  # (size, size) H
    beta: Array  # (size,)
    pull: Array  # (size,) Hβ
    means: Array  # (size,) of each line, weighted by curvature
    points: Array  # (size,) w, those in hand
    product: Array  # (size,) Hw


@allocating
def round_fit(
    cells: Cells, fit: Fit, bounds: Bounds, rounding: Rounding, floor: Lanes, bar: float
) -> Cards:
    """The best rounding of each fit, whose loss is `floor`. If it cannot beat `bar`, maybe none."""
    model, cards = _project(fit), new_cards(cells)
    beta, pull, means = lanes(model.beta), lanes(model.pull), lanes(model.means)
    finalist, whole_gain = lanes(zeros((len(beta), LANES), np.float32)), full(0.0)
    for j in range(len(beta)):
        whole_gain += 0.5 * beta[j] * pull[j]

    tolerance = rounding.tolerance if rounding.calibrated else np.inf
    runs = lanes(_multipliers(beta, bounds, rounding))
    for run in range(len(runs)):
        scale, gain = _best_of_run(model, bounds, runs[run], rounding.calibrated, finalist)
        best = lanes(cards.curve)[LOSS]
        hopeful = floor + TRUST * (whole_gain - gain) < minimum(best, bar)
        if any_lane(hopeful):
            intercept = lanes(fit.coefficients)[0]
            for j in range(len(beta)):
                intercept = intercept + means[j] * (beta[j] - scale * finalist[j])
            start = intercept, scale, where(hopeful, best, -np.inf)
            try_points(cells, cards, finalist, start, tolerance)
    return cards


@allocating
def _project(fit: Fit) -> _Quadratic:
    whole, beta = lanes(fit.hessian), lanes(fit.coefficients)[1:]
    size = len(beta)
    square, rows = zeros((size, size, LANES), np.float32), zeros((4, size, LANES), np.float32)
    model = _Quadratic(square, fit.coefficients[1:], rows[0], rows[1], rows[2], rows[3])
    hessian, pull, means = lanes(model.hessian), lanes(model.pull), lanes(model.means)
    for i in range(size):
        means[i] = whole[1 + i, 0] / (whole[0, 0] + 1e-20)
        for j in range(i + 1):
            hessian[i, j] = hessian[j, i] = whole[1 + i, 1 + j] - means[i] * whole[1 + j, 0]
    for i in range(size):
        for j in range(size):
            pull[i] += hessian[i, j] * beta[j]
    return model


@allocating
def _multipliers(beta: Array, bounds: Bounds, rounding: Rounding) -> Array:
    """(finalists, run, LANES) rising by equal factors."""
    reaching = full(1e6)
    for j in range(len(beta)):
        bound = where(beta[j] > 0.0, lanes(bounds.most)[j], -lanes(bounds.least)[j])
        reaching = minimum(maximum(bound, 1.0) / (abs(beta[j]) + 1e-20), reaching)
    length = (rounding.multipliers + rounding.finalists - 1) // rounding.finalists
    runs = empty((rounding.finalists, length, LANES), np.float32)
    step = math.log(LARGEST / SMALLEST) / (len(runs) * length)
    multiplier, growth = reaching * SMALLEST * exp(lanes(STAGGER)[0] * step), math.exp(step)
    for run in range(len(runs)):
        for place in range(length):
            lanes(runs)[run, place] = multiplier = multiplier * growth
    return runs


@routine
def _best_of_run(
    model: _Quadratic, bounds: Bounds, multipliers: Array, calibrated: bool, best: Array
) -> tuple[Lanes, Lanes]:
    """Write the points that gain most into `best`, and return their scale and their gain."""
    beta, points = lanes(model.beta), lanes(model.points)
    scale, gain = full(0.0), full(-np.inf)
    for place in range(len(multipliers)):
        for j in range(len(beta)):
            points[j] = allowed_near(bounds, j, nearest(beta[j] * multipliers[place]), beta[j])
        new_scale, new_gain = _descend(model, bounds, 1.0 / multipliers[place], calibrated)
        wins = new_gain > gain
        scale, gain = where(wins, new_scale, scale), where(wins, new_gain, gain)
        for j in range(len(beta)):
            best[j] = where(wins, points[j], best[j])
    return scale, gain


@inline
def _gain(along: Lanes, square: Lanes, scale: Lanes, calibrated: bool) -> tuple[Lanes, Lanes]:
    """The scale and the gain of points with wᵀHβ = `along` and wᵀHw = `square`."""
    if calibrated:
        scale = maximum(along, 0.0) / maximum(square, 1e-9)
    return scale, scale * (along - 0.5 * scale * square)


@routine
def _descend(
    model: _Quadratic, bounds: Bounds, fixed: Lanes, calibrated: bool
) -> tuple[Lanes, Lanes]:
    """Change the points in hand by 1 for as long as that helps. Returns the scale and the gain."""
    hessian, pull, product = lanes(model.hessian), lanes(model.pull), lanes(model.product)
    points, along, square = lanes(model.points), full(0.0), full(0.0)
    for i in range(len(points)):
        total = full(0.0)
        for j in range(len(points)):
            total += hessian[i, j] * points[j]
        product[i], along, square = total, along + points[i] * pull[i], square + points[i] * total
    scale, gain = _gain(along, square, fixed, calibrated)

    for _ in range(MAX_SWEEPS):
        moved = False
        for i in range(len(points)):
            change = where(pull[i] > scale * product[i], 1.0, -1.0)
            new_along = along + change * pull[i]
            new_square = square + 2.0 * change * product[i] + hessian[i, i]
            new_scale, new_gain = _gain(new_along, new_square, fixed, calibrated)
            helps = (new_gain > gain) & allows(bounds, i, points[i] + change)
            if any_lane(helps):
                moved, change = True, where(helps, change, 0.0)
                along, square = where(helps, new_along, along), where(helps, new_square, square)
                scale, gain = where(helps, new_scale, scale), where(helps, new_gain, gain)
                points[i] += change
                for j in range(len(points)):
                    product[j] += change * hessian[i, j]
        if not moved:
            break
    return scale, gain
