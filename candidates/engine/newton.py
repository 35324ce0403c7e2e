"""Logistic regression on cells by Newton's method, for eight models at once."""

from typing import NamedTuple

import numpy as np

from .cells import UNROLL, Cells
from .jit import allocating, inline, routine
from .lanes import LANES, Array, Lanes, any_lane, full, lanes, maximum, minimum, where
from .logistic import clip, terms
from .scratch import zeros

MAX_ITERATIONS = 30
MAX_STEP = 4.0  # in log odds, beyond the coefficient's own size
HELD = 1e20  # a curvature that keeps a coefficient where it is


class Fit(NamedTuple):
    """Eight fits in progress. Each array is (width, LANES) or (width, width, LANES)."""

    coefficients: Array  # the start, and then the result
    lower: Array
    upper: Array
    reach: Array  # how far the log odds can move if the coefficient moves by 1
    hessian: Array  # its lower triangle, at the last point tried
    factor: Array
    residuals: Array  # minus the gradient
    accepted: Array
    step: Array


class Precision(NamedTuple):
    ridge: float
    tolerance: float  # stop when the next step would gain less than this


@allocating
def new_fit(width: int) -> Fit:
    """Fits that start at zero and have no bounds."""
    rows = zeros((7, width, LANES), np.float32)
    squares = zeros((2, width, width, LANES), np.float32)
    fit = Fit(rows[0], rows[1], rows[2], rows[3], squares[0], squares[1], rows[4], rows[5], rows[6])
    for j in range(width):
        lanes(fit.lower)[j], lanes(fit.upper)[j] = full(-np.inf), full(np.inf)
        lanes(fit.reach)[j] = full(1.0)
    return fit


@routine
def minimise(cells: Cells, fit: Fit, precision: Precision, bar: Lanes) -> Lanes:
    """Improve `fit.coefficients` and return the loss. A lane that cannot beat `bar` may stop."""
    trial, accepted, step = lanes(fit.coefficients), lanes(fit.accepted), lanes(fit.step)
    lower, upper, direction = lanes(fit.lower), lanes(fit.upper), lanes(fit.residuals)
    loss, promised = full(np.inf), full(0.0)
    for _ in range(MAX_ITERATIONS):
        tried = differentiate(cells, fit, precision.ridge)
        gain = _solve(fit)
        length = full(1.0)
        for j in range(len(trial)):
            room = MAX_STEP / lanes(fit.reach)[j] + abs(trial[j])
            length = minimum(room / (abs(direction[j]) + 1e-20), length)

        better = tried <= loss * (1 + 1e-6)
        loss, promised = where(better, tried, loss), where(better, gain, promised * 0.5)
        for j in range(len(trial)):
            accepted[j] = where(better, trial[j], accepted[j])
            step[j] = where(better, length * direction[j], step[j] * 0.3)
            trial[j] = clip(accepted[j] + step[j], lower[j], upper[j])
        if not any_lane((promised > precision.tolerance) & (loss - 3.0 * promised < bar)):
            break
    return loss - minimum(promised, precision.tolerance)


@routine
def differentiate(cells: Cells, fit: Fit, ridge: float) -> Lanes:
    """The loss at `fit.coefficients`. Writes the residuals and the Hessian."""
    design, counts, beta = lanes(cells.design), lanes(cells.counts), lanes(fit.coefficients)
    residuals, hessian = lanes(fit.residuals), lanes(fit.hessian)
    width, loss = len(beta), full(0.0)
    for i in range(width):
        penalty = ridge if i else 0.0
        loss += beta[i] * beta[i] * (0.5 * penalty)
        residuals[i], hessian[i, i] = -beta[i] * penalty, full(penalty)
        for j in range(i):
            hessian[i, j] = full(0.0)

    # Four cells at a time, so that each sum is loaded and stored a quarter as often.
    for cell in range(0, len(design), UNROLL):
        a, b, c, d = design[cell], design[cell + 1], design[cell + 2], design[cell + 3]
        odds_a = odds_b = odds_c = odds_d = beta[0]
        for j in range(1, width):
            odds_a, odds_b = odds_a + beta[j] * a[j], odds_b + beta[j] * b[j]
            odds_c, odds_d = odds_c + beta[j] * c[j], odds_d + beta[j] * d[j]
        loss_a, r_a, h_a = terms(odds_a, counts[cell, 1], counts[cell, 0])
        loss_b, r_b, h_b = terms(odds_b, counts[cell + 1, 1], counts[cell + 1, 0])
        loss_c, r_c, h_c = terms(odds_c, counts[cell + 2, 1], counts[cell + 2, 0])
        loss_d, r_d, h_d = terms(odds_d, counts[cell + 3, 1], counts[cell + 3, 0])
        loss += (loss_a + loss_b) + (loss_c + loss_d)
        for i in range(width):
            residuals[i] = residuals[i] + r_a * a[i] + r_b * b[i] + r_c * c[i] + r_d * d[i]
            w_a, w_b, w_c, w_d = h_a * a[i], h_b * b[i], h_c * c[i], h_d * d[i]
            row = hessian[i]
            for j in range(i + 1):
                row[j] = row[j] + w_a * a[j] + w_b * b[j] + w_c * c[j] + w_d * d[j]
    return loss


@routine
def _solve(fit: Fit) -> Lanes:
    """Turn the residuals into Newton's step, by LDLᵀ, and return the gain that it promises.

    `factor` holds L below its diagonal, 1 / D on it, and LD transposed above it.
    """
    hessian, factor, x = lanes(fit.hessian), lanes(fit.factor), lanes(fit.residuals)
    gain = full(0.0)
    for i in range(len(x)):
        pivot, rest = where(_is_blocked(fit, i), HELD, hessian[i, i]), x[i]
        for j in range(i):
            entry = hessian[i, j]
            for m in range(j):
                entry = entry - factor[i, m] * factor[m, j]
            factor[j, i], factor[i, j] = entry, entry * factor[j, j]
            pivot, rest = pivot - entry * factor[i, j], rest - factor[i, j] * x[j]
        # The floor damps directions in which the lines are collinear to float32.
        factor[i, i] = 1.0 / maximum(pivot, hessian[i, i] * 1e-5 + 1e-12)
        x[i] = rest
        gain += 0.5 * rest * rest * factor[i, i]
    for i in range(len(x) - 1, -1, -1):
        step = x[i] * factor[i, i]
        for j in range(i + 1, len(x)):
            step = step - factor[j, i] * x[j]
        x[i] = step
    return gain


@inline
def _is_blocked(fit: Fit, j: int) -> Lanes:
    """Where a coefficient is at its bound and pulled beyond it."""
    value, pull = lanes(fit.coefficients)[j], lanes(fit.residuals)[j]
    at_lower, at_upper = value <= lanes(fit.lower)[j], value >= lanes(fit.upper)[j]
    return (at_lower & (pull <= 0.0)) | (at_upper & (pull >= 0.0))
