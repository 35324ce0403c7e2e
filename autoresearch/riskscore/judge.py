"""Checks an answer and measures it. It shares no code with the solvers that it judges."""

import math
from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from autoresearch.riskscore.problem import Points, Problem

Floats = NDArray[np.float64]

_CERTAIN = 25.0  # log odds that leave a loss of 1.4e-11
_CONVERGED = 1e-14  # the loss that one more Newton step would still remove
_MAX_STEPS = 200
_MAX_COUNTED_SPAN = 100_000  # wider integer totals are sorted instead of counted


class InvalidPoints(ValueError):
    """The answer breaks a rule of its problem; the message says which."""


class Histogram(NamedTuple):
    """The summed weight of each outcome at each total that occurs, lowest total first."""

    totals: Floats
    events: Floats
    others: Floats


class Calibration(NamedTuple):
    """The risk at a total is `1 / (1 + exp(-(scale * total + intercept)))`."""

    scale: float
    intercept: float
    loss: float


def check(problem: Problem, answer: Any) -> Points:
    """The answer's non-zero points by line, or InvalidPoints. It may have come through JSON."""
    points = _parse(answer, len(problem.variable))
    if len(points) > problem.k:
        raise InvalidPoints(f"{len(points)} lines have points, and k is {problem.k}")
    for line, value in points.items():
        least, most = problem.min_points.item(line), problem.max_points.item(line)
        if not least <= value <= most:
            raise InvalidPoints(f"line {line} has {value} points, outside [{least}, {most}]")
        if not has_support(problem, line):
            raise InvalidPoints(f"line {line} has less than {problem.min_support:g} on one side")
    used = [problem.variable.item(line) for line in points]
    for variable in used:
        if used.count(variable) > (cap := problem.max_lines.item(variable)):
            raise InvalidPoints(f"variable {variable} has more lines than its cap of {cap}")
    for variable in problem.required.nonzero()[0].tolist():
        if variable not in used:
            raise InvalidPoints(f"variable {variable} is required and has no points")
    return points


def has_support(problem: Problem, line: int) -> bool:
    """Whether each side of the line holds `min_support`. A per-unit line has no sides."""
    if not problem.min_support or problem.unit[line] >= 0:
        return True
    sides = np.bincount(line_values(problem, line), problem.weights, minlength=2)
    return bool(sides.min() >= problem.min_support * (1 - 1e-9))


def line_values(problem: Problem, line: int) -> NDArray[Any]:
    """What the line's points multiply in each row: an indicator, or a number of units."""
    if problem.unit[line] >= 0:
        return problem.units[problem.unit[line]]
    codes = problem.codes[problem.variable[line]]
    # Codes below `low` wrap round to large ones, so one comparison tests both ends.
    return codes - problem.low[line] <= problem.high[line] - problem.low[line]


def totals(problem: Problem, points: Mapping[int, float]) -> NDArray[Any]:
    """Each row's total: integers, or floats with real points or a line that scores per unit."""
    total: NDArray[Any] = np.zeros(len(problem.labels), np.int16)
    for line, value in points.items():
        weight = value if isinstance(value, float) else np.int16(value)
        total = total + line_values(problem, line) * weight
    return total


def histogram(
    scores: NDArray[Any], labels: NDArray[Any], weights: Floats | None = None
) -> Histogram:
    lowest, highest = scores.min().item(), scores.max().item()
    if scores.dtype.kind == "i" and highest - lowest < _MAX_COUNTED_SPAN:
        levels, place = np.arange(lowest, highest + 1), np.subtract(scores, lowest, dtype=np.intp)
    else:
        levels, place = np.unique(scores, return_inverse=True)
    place += place
    place += labels
    others, events = np.bincount(place, weights, 2 * len(levels)).astype(float).reshape(-1, 2).T
    occurs = events + others > 0
    return Histogram(levels[occurs].astype(float), events[occurs], others[occurs])


def histogram_of(problem: Problem, points: Mapping[int, float]) -> Histogram:
    return histogram(totals(problem, points), problem.labels, problem.weights)


def calibrate(counts: Histogram) -> Calibration:
    """The scale >= 0 and the intercept with the lowest mean log loss, to 1e-9 in that loss.

    Where the totals separate the outcomes there is no minimum, and these come within 1e-9 of the
    limit.
    """
    events, others = float(counts.events.sum()), float(counts.others.sum())
    weight = events + others
    shares = Histogram(counts.totals, counts.events / weight, counts.others / weight)
    if not events or not others:
        return _at(shares, 0.0, _CERTAIN if events else -_CERTAIN)
    flat = _at(shares, 0.0, math.log(events / others))
    # The loss is convex, so a slope that does not help at 0 helps nowhere.
    if (counts.totals - counts.totals[0]) @ (counts.events / events - counts.others / others) <= 0:
        return flat
    return _separating(shares) or _newton(shares, flat)


def auc(counts: Histogram) -> float:
    """The chance that an event outranks a non-event, ties counting half; 0.5 with one outcome."""
    pairs = counts.events.sum() * counts.others.sum()
    outranked = counts.others.cumsum() - counts.others / 2
    return float(counts.events @ outranked / pairs) if pairs else 0.5


def _parse(answer: Any, n_lines: int) -> Points:
    if not isinstance(answer, Mapping):
        raise InvalidPoints(f"expected a dict of points by line, got {type(answer).__name__}")
    points = {}
    for key, value in answer.items():
        name = str(key)[:20]
        line = int(name) if name.isdecimal() else n_lines
        if line >= n_lines or name != str(line):
            raise InvalidPoints(f"{name!r} is not the index of one of the {n_lines} lines")
        whole = type(value) is int or isinstance(value, np.integer)
        if not (whole or (isinstance(value, float | np.floating) and float(value).is_integer())):
            raise InvalidPoints(f"line {name} has {value!r:.40} points, which is not an integer")
        if value:
            points[line] = int(value)
    return dict(sorted(points.items()))


def _at(shares: Histogram, scale: float, intercept: float) -> Calibration:
    odds = scale * shares.totals + intercept
    loss = shares.events @ np.logaddexp(0, -odds) + shares.others @ np.logaddexp(0, odds)
    return Calibration(float(scale), float(intercept), float(loss))


def _separating(shares: Histogram) -> Calibration | None:
    """The fit where the outcomes overlap at one total at most, so that only its rows are unsure."""
    first_event, last_other = shares.events.nonzero()[0][0], shares.others.nonzero()[0][-1]
    if last_other > first_event:
        return None
    middle = (shares.totals[first_event] + shares.totals[last_other]) / 2
    odds = 0.0
    if first_event == last_other:
        odds = math.log(shares.events[first_event] / shares.others[first_event])
    distances = np.abs(shares.totals - middle)
    scale = (_CERTAIN + abs(odds)) / distances[distances > 0].min()
    return _at(shares, scale, odds - scale * middle)


def _newton(shares: Histogram, start: Calibration) -> Calibration:
    """Damped Newton steps, taken about the curvature's centre, where the Hessian is diagonal."""
    sizes = shares.events + shares.others
    origin = float(shares.totals @ sizes)
    shares = shares._replace(totals=shares.totals - origin)
    fit = start
    for _ in range(_MAX_STEPS):
        odds = fit.scale * shares.totals + fit.intercept
        risk, rest = np.exp(-np.logaddexp(0, -odds)), np.exp(-np.logaddexp(0, odds))
        residual, curvature = shares.events * rest - shares.others * risk, sizes * risk * rest
        mass, level_pull = float(curvature.sum()), float(residual.sum())
        centre = float(curvature @ shares.totals) / mass
        offsets = shares.totals - centre
        slope_pull = float(residual @ offsets)
        slope = slope_pull / float(curvature @ (offsets * offsets))
        gain = (slope * slope_pull + level_pull**2 / mass) / 2
        step = _descend(shares, fit, (slope, level_pull / mass - slope * centre), gain)
        if step is None:
            break
        fit = step
    return Calibration(max(fit.scale, 0.0), fit.intercept - fit.scale * origin, fit.loss)


def _descend(
    shares: Histogram, fit: Calibration, step: tuple[float, float], gain: float
) -> Calibration | None:
    """Halve the step until it yields a fair part of its promised gain; None when none is left."""
    length = 1.0
    while length * gain > _CONVERGED:
        trial = _at(shares, fit.scale + length * step[0], fit.intercept + length * step[1])
        if fit.loss - trial.loss >= length * gain / 4:
            return trial
        length /= 2
    return None
