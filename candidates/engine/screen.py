"""Estimating, for eight parents in one pass over the rows, what adding each line would gain."""

from typing import NamedTuple

import numpy as np

from .jit import allocating, inline, routine
from .lanes import LANES, Array, Lanes, full, lanes, maximum, where
from .models import Models
from .scratch import empty, zeros
from .table import CODES, LEVEL, PER_UNIT, THRESHOLD, Record, Table, n_joint_codes

SIDE_BY_SIDE = 4  # columns summed together, so that a common code does not wait for itself
STRIDE = CODES + 16  # keeps their histograms in different sets of the cache
BLOCK = 1 << 15  # rows; longer sums lose too many of float32's digits
MAX_STEP = 4.0  # in log odds; Newton's estimate means little beyond it
FORCED_STEP = 0.25  # roughly what one point is worth
TINY = 1e-6


class Gains(NamedTuple):
    """What each line would take off each parent's loss, for one or more batches of parents."""

    of_lines: Array  # (batches, lines, LANES)
    peaks: Array  # (batches, variables, LANES) the most that any line of the variable gains
    promise: Array  # (variables,) the highest peak when it was last screened


class Pass(NamedTuple):
    parents: Models  # up to eight
    batch: int
    least_promise: float  # variables with less are skipped


class _Scratch(NamedTuple):
    """Residuals are at [..., 0] and curvatures at [..., 1]."""

    own: Array  # (codes, 2) the histogram of one variable
    above: Array  # (CODES, 2) its sums over higher codes, up to the parent's next threshold
    joined: Array  # (CODES,) 0 where a parent has a threshold, else 1


@allocating
def screen(table: Table, task: Pass, residuals: Array, gains: Gains, start: int, stop: int) -> None:
    """Write the gains of the promising variables in a range of columns."""
    joint = empty((2 * SIDE_BY_SIDE * STRIDE, 2, LANES), np.float32)
    unpacked = empty((CODES, 2, LANES), np.float32)
    above, joined = empty((CODES, 2, LANES), np.float32), empty((CODES, LANES), np.float32)
    of_lines, peaks = lanes(gains.of_lines)[task.batch], lanes(gains.peaks)[task.batch]
    columns = _promising_columns(table, gains.promise, task.least_promise, start, stop)
    has_lines, in_use = task.parents[0].length > 0, _variables_in_use(table, task.parents)
    for first in range(0, len(columns), SIDE_BY_SIDE):
        together = columns[first : first + SIDE_BY_SIDE]
        if has_lines:
            fill_histograms(table, lanes(residuals), together, lanes(joint))
        for slot in range(len(together)):
            column, histogram = together[slot], joint[slot * STRIDE :]
            for place in range(table.starts[column + 1] - 1, table.starts[column] - 1, -1):
                variable = table.variables[place]
                if not has_lines:
                    peaks[place] = _scan_alone(table, variable, of_lines)
                    continue
                if variable.shift:
                    _unpack(lanes(histogram), variable, lanes(unpacked))
                if gains.promise[place] >= task.least_promise:
                    scratch = _Scratch(unpacked if variable.shift else histogram, above, joined)
                    users = task.parents[: len(task.parents) if in_use[place] else 0]
                    _allow_for_parents(table, users, variable, scratch)
                    peaks[place] = _scan(table, variable, scratch, of_lines)


@allocating
def _promising_columns(table: Table, promise: Array, least: float, start: int, stop: int) -> Array:
    columns, count = empty(stop - start, np.int64), 0
    for column in range(start, stop):
        for place in range(table.starts[column], table.starts[column + 1]):
            if promise[place] >= least:
                columns[count] = column
                count += 1
                break
    return columns[:count]


@allocating
def _variables_in_use(table: Table, parents: Models) -> Array:
    in_use = zeros(len(table.variables), np.int64)
    for lane in range(len(parents)):
        for j in range(parents[lane].length):
            in_use[table.lines[parents[lane].lines[j]].variable] = 1
    return in_use


@routine
def fill_histograms(table: Table, residuals: Array, columns: Array, joint: Array) -> None:
    """Sum the rows by code into `joint[slot * STRIDE + code]`, for up to four columns."""
    for first in range(0, len(residuals), BLOCK):
        part = joint[SIDE_BY_SIDE * STRIDE if first else 0 :]
        for slot in range(len(columns)):
            for code in range(slot * STRIDE, slot * STRIDE + n_joint_codes(table, columns[slot])):
                part[code, 0] = part[code, 1] = full(0.0)
        _add_rows(table, first, residuals[first : first + BLOCK], columns, part)
        for slot in range(len(columns) if first else 0):
            for code in range(slot * STRIDE, slot * STRIDE + n_joint_codes(table, columns[slot])):
                _add(joint, code, part[code, 0], part[code, 1])


@inline
def _add(histogram: Array, code: int, residual: Lanes, curvature: Lanes) -> None:
    histogram[code, 0] += residual
    histogram[code, 1] += curvature


@routine
def _add_rows(table: Table, first: int, block: Array, columns: Array, joint: Array) -> None:
    """The hottest loop of the search. A residual r gives the curvature too, as |r| - r²."""
    codes, weights, last = table.codes, table.weights[first:], len(columns) - 1
    a, b = codes[columns[0], first:], codes[columns[min(1, last)], first:]
    c, d = codes[columns[min(2, last)], first:], codes[columns[last], first:]
    for row in range(len(block)):
        residual = block[row] * weights[row] if table.weighted else block[row]
        curvature = abs(residual) - residual * block[row]
        _add(joint, int(a[row]), residual, curvature)
        if last >= 1:
            _add(joint, STRIDE + int(b[row]), residual, curvature)
        if last >= 2:
            _add(joint, 2 * STRIDE + int(c[row]), residual, curvature)
        if last >= 3:
            _add(joint, 3 * STRIDE + int(d[row]), residual, curvature)


@routine
def _unpack(joint: Array, variable: Record, own: Array) -> None:
    """Take the histogram of a column's top variable, and fold `joint` down to those below it."""
    below = 1 << int(variable.shift)
    for code in range(variable.n_codes):
        residual, curvature = full(0.0), full(0.0)
        for rest in range(below):
            place = code * below + rest
            residual, curvature = residual + joint[place, 0], curvature + joint[place, 1]
            if code:
                _add(joint, rest, joint[place, 0], joint[place, 1])
        own[code, 0], own[code, 1] = residual, curvature


@routine
def _allow_for_parents(table: Table, parents: Models, variable: Record, scratch: _Scratch) -> None:
    """A parent's own lines fit their rows already: a new line can only split what lies between."""
    own, above, joined = lanes(scratch.own), lanes(scratch.above), lanes(scratch.joined)
    for code in range(variable.n_codes):
        joined[code] = full(1.0)
    for lane in range(len(parents)):
        for j in range(parents[lane].length):
            if variable.first_line <= parents[lane].lines[j] < variable.stop_line:
                line = table.lines[parents[lane].lines[j]]
                if line.kind == THRESHOLD:
                    scratch.joined[line.high, lane] = 0.0
                elif line.kind == LEVEL:
                    scratch.own[line.high, 0, lane] = scratch.own[line.high, 1, lane] = 0.0
    residual, curvature = full(0.0), full(0.0)
    for turn in range(variable.n_codes):
        at = np.uint8(variable.n_codes - 1 - turn)  # unsigned, so that it needs no wrapping
        residual, curvature = residual * joined[at], curvature * joined[at]
        above[at, 0], above[at, 1] = residual, curvature
        residual, curvature = residual + own[at, 0], curvature + own[at, 1]


@routine
def _scan(table: Table, variable: Record, scratch: _Scratch, gains: Array) -> Lanes:
    """Write the gain of each of the variable's lines, and return the highest."""
    own, above, joined = lanes(scratch.own), lanes(scratch.above), lanes(scratch.joined)
    lines, out = table.lines[variable.first_line : variable.stop_line], gains[variable.first_line :]
    residual, curvature = full(0.0), full(0.0)  # of the codes since the parent's last threshold
    code, carried, peak = 0, full(1.0), full(-np.inf)
    for index in range(len(lines)):
        line = lines[index]
        high = line.high
        while code <= high:
            at = np.uint8(code)
            residual, curvature = residual * carried + own[at, 0], curvature * carried + own[at, 1]
            carried, code = joined[at], code + 1
        if line.kind == PER_UNIT:
            net, spread = _trend(table.units[line.unit, : variable.n_codes], line.reach, own)
        else:
            inside = residual if line.kind == THRESHOLD else own[high, 0]
            inside_curvature = curvature if line.kind == THRESHOLD else own[high, 1]
            share = inside_curvature / (curvature + above[high, 1] + TINY)
            net = inside - share * (residual + above[high, 0])
            spread = inside_curvature - share * inside_curvature
        out[index] = gain = _gain(line, net, spread)
        peak = maximum(gain, peak)
    return peak


@routine
def _scan_alone(table: Table, variable: Record, gains: Array) -> Lanes:
    """The same for a parent without lines, whose sums the table holds."""
    peak = full(-np.inf)
    for index in range(variable.first_line, variable.stop_line):
        line = table.lines[index]
        net, spread = line.residual / line.reach, line.curvature / (line.reach * line.reach)
        gains[index] = gain = _gain(line, full(net), full(spread))
        peak = maximum(gain, peak)
    return peak


@routine
def _trend(values: Array, reach: float, own: Array) -> tuple[Lanes, Lanes]:
    """The residual and curvature along a per-unit line, net of the intercept, per its range."""
    total, mean = full(TINY), full(0.0)
    for code in range(len(values)):
        total, mean = total + own[code, 1], mean + own[code, 1] * values[code]
    net, spread = full(0.0), full(0.0)
    for code in range(len(values)):
        centred = (values[code] - mean / total) / reach
        net, spread = net + own[code, 0] * centred, spread + own[code, 1] * centred * centred
    return net, spread


@inline
def _gain(line: Record, residual: Lanes, curvature: Lanes) -> Lanes:
    """The gain of one Newton step. Against the line's direction, what one point would cost."""
    size = abs(residual)
    step = size / (maximum(curvature, size * (1 / MAX_STEP)) + TINY)
    gain = step * (size - 0.5 * step * curvature)
    if line.min_points and line.max_points:
        return gain
    if line.min_points == line.max_points:
        return full(-np.inf)
    cost = FORCED_STEP * (size + 0.5 * FORCED_STEP * curvature)
    return where(residual * (line.min_points + line.max_points) > 0.0, gain, -cost)
