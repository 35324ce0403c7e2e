"""From a problem to a table: lay out the variables, order the rows, and describe each line."""

import math
from operator import attrgetter
from typing import NamedTuple

import numpy as np

from .jit import allocating, checked_kernel, inline, routine
from .lanes import Array
from .packing import Rows, assign_columns, merge_rows, pack, put_events_first
from .problem import Problem
from .scratch import empty, zeros
from .table import CODES, LEVEL, LINE, PER_UNIT, THRESHOLD, VARIABLE, Record, Table, n_joint_codes

SIDE_BY_SIDE = 4  # columns tallied together, so that a common code does not wait for itself
COARSE_CODES = 21  # of a variable with 19 thresholds and missing values
MAX_MEAN_WEIGHT = 1000.0  # weights count as rows up to this mean, and are scaled down beyond it


class Eligibility(NamedTuple):
    """Which lines may be used."""

    min_support: float  # weight that each side of a line must have
    usual_support: float  # and should have, unless it is required or has enough evidence
    evidence: float  # the loss that a line removes on its own
    reversal: float  # the loss that a turn of the risk must save


class Totals(NamedTuple):
    events: float
    others: float


class _Source(NamedTuple):
    codes: Array
    labels: Array
    units: Array
    n_codes: Array
    ordered: Array
    required: Array
    max_lines: Array
    variable: Array
    low: Array
    high: Array
    unit: Array
    min_points: Array
    max_points: Array
    weights: Array


_arrays_of = attrgetter(*_Source._fields[:-1])


def prepare(
    problem: Problem, support: float, evidence: float, reversal: float
) -> tuple[Table, Totals]:
    """The table, and the weight of each outcome in it.

    Unless the problem sets its own minimum, a line needs `support` times √rows on each side.
    """
    n_rows, scale = len(problem.labels), 1.0
    if problem.weights is None:
        weights, mean = np.ones(n_rows), 1.0
    else:
        mean = float(problem.weights.mean())
        scale = min(max(mean, 1.0), MAX_MEAN_WEIGHT) / mean
        weights = problem.weights * scale
    usual = support * math.sqrt(n_rows * mean * scale) if problem.min_support is None else 0.0
    least = (problem.min_support or 0.0) * scale * (1 - 1e-10)
    reversal *= problem.min_support is None or problem.may_smooth
    variables, lines = np.empty(len(problem.n_codes), VARIABLE), np.empty(len(problem.low), LINE)
    source = _Source._make((*_arrays_of(problem), weights))
    return _build(source, Eligibility(least, usual, evidence, reversal), variables, lines)


@checked_kernel
def _build(
    source: _Source, eligibility: Eligibility, variables: Array, lines: Array
) -> tuple[Table, Totals]:
    """Fills in `variables` and `lines`, and reorders `source.weights`."""
    n_required = _list_variables(source, variables, eligibility.reversal)
    starts = empty(len(variables) + 1, np.int64)
    n_columns = assign_columns(variables, len(source.labels), starts)
    rows = merge_rows(Rows(pack(source.codes, variables, n_columns), source.labels, source.weights))
    n_events, weights = put_events_first(rows), rows.weights
    weighted = False
    for row in range(len(weights)):
        weighted |= weights[row] != 1

    units, starts = zeros((len(source.units), CODES), np.float32), starts[: n_columns + 1]
    table = Table(
        rows.codes, weights, weighted, n_events, n_required, variables, starts, lines, units
    )
    totals = Totals(_sum(weights[:n_events], weighted), _sum(weights[n_events:], weighted))
    _list_lines(source, table)
    _weigh_lines(table, totals, eligibility)
    return table, totals


@routine
def _sum(weights: Array, weighted: bool) -> float:
    total = 0.0 if weighted else float(len(weights))
    for row in range(len(weights) if weighted else 0):
        total += float(weights[row])
    return total


@allocating
def _list_variables(source: _Source, variables: Array, reversal: float) -> int:
    """Fill in the variables, narrowest first. Returns how many are required."""
    first_line = zeros(len(variables) + 1, np.int32)
    for index in range(len(source.variable)):
        first_line[source.variable[index] + 1] = index + 1
    for index in range(len(variables)):
        first_line[index + 1] = max(first_line[index + 1], first_line[index])
    count = n_required = 0
    for bits in range(1, 9):
        for index in range(len(variables)):
            if 1 << (bits - 1) < max(source.n_codes[index], 2) <= 1 << bits:
                variable = variables[count]
                variable.source, variable.bits = index, bits
                variable.n_codes, variable.required = source.n_codes[index], source.required[index]
                variable.first_line, variable.stop_line = first_line[index], first_line[index + 1]
                variable.max_lines = source.max_lines[index]
                variable.reversal = reversal if variable.n_codes > COARSE_CODES else 0.0
                count, n_required = count + 1, n_required + int(source.required[index])
    return n_required


@routine
def _list_lines(source: _Source, table: Table) -> None:
    for place in range(len(table.variables)):
        variable = table.variables[place]
        for index in range(variable.first_line, variable.stop_line):
            line = table.lines[index]
            line.low, line.high, line.bits = source.low[index], source.high[index], 1
            line.min_points, line.max_points = source.min_points[index], source.max_points[index]
            line.kind = THRESHOLD if source.ordered[variable.source] and line.low == 0 else LEVEL
            line.unit = source.unit[index]
            if line.unit >= 0:
                line.kind, line.bits = PER_UNIT, variable.bits
                codes, values = source.codes[variable.source], source.units[line.unit]
                for row in range(len(codes)):
                    table.units[line.unit, codes[row]] = values[row] - values[0]
            line.variable, line.reach = place, 1.0
            line.kin = variable.first_line if line.kind == THRESHOLD else index


@allocating
def _weigh_lines(table: Table, totals: Totals, eligibility: Eligibility) -> None:
    """Tally the outcomes at each code of each variable, in float64, and describe its lines."""
    joint = empty((SIDE_BY_SIDE, CODES + 4, 2), np.float64)
    below = empty((CODES + 1, 2), np.float64)  # the weight of each outcome under each code
    n_columns = len(table.codes)
    for first in range(0, n_columns, SIDE_BY_SIDE):
        _tally(table, first, joint)
        for place in range(table.starts[first], table.starts[min(first + SIDE_BY_SIDE, n_columns)]):
            variable = table.variables[place]
            n_joint = n_joint_codes(table, variable.column)
            _accumulate(joint[variable.column - first, :n_joint], variable, below)
            for index in range(variable.first_line, variable.stop_line):
                line = table.lines[index]
                if line.kind == PER_UNIT:
                    _weigh_units(line, table.units[line.unit, : variable.n_codes], below, totals)
                    continue
                low, stop = int(line.low), int(line.high) + 1
                inside = Totals(below[stop, 1] - below[low, 1], below[stop, 0] - below[low, 0])
                _weigh_indicator(line, inside, totals)
                if not _is_eligible(inside, totals, eligibility, variable.required):
                    line.min_points = line.max_points = 0


@routine
def _tally(table: Table, first: int, joint: Array) -> None:
    """Set `joint[slot, code, outcome]` to the weight there, for the columns from `first`."""
    for slot in range(SIDE_BY_SIDE):
        for code in range(CODES):
            joint[slot, code, 0] = joint[slot, code, 1] = 0.0
    last, weights = len(table.codes) - 1, table.weights
    a, b = table.codes[first], table.codes[min(first + 1, last)]
    c, d = table.codes[min(first + 2, last)], table.codes[min(first + 3, last)]
    for row in range(len(weights)):
        outcome, weight = int(row < table.n_events), weights[row]
        joint[0, a[row], outcome] += weight
        joint[1, b[row], outcome] += weight
        joint[2, c[row], outcome] += weight
        joint[3, d[row], outcome] += weight


@routine
def _accumulate(joint: Array, variable: Record, below: Array) -> None:
    mask = (1 << int(variable.bits)) - 1
    for code in range(mask + 2):
        below[code, 0] = below[code, 1] = 0.0
    for code in range(len(joint)):
        own = (code >> int(variable.shift)) & mask
        below[own + 1, 0] += joint[code, 0]
        below[own + 1, 1] += joint[code, 1]
    others = events = 0.0
    for code in range(1, variable.n_codes + 1):
        others, events = others + below[code, 0], events + below[code, 1]
        below[code, 0], below[code, 1] = others, events


@inline
def _weigh_indicator(line: Record, inside: Totals, totals: Totals) -> None:
    per_row, weight = 1 / (totals.events + totals.others), inside.events + inside.others
    rate, share = totals.events * per_row, weight * per_row
    line.average, line.residual = share, inside.events - rate * weight
    line.curvature = rate * (1 - rate) * weight * (1 - share)


@routine
def _weigh_units(line: Record, values: Array, below: Array, totals: Totals) -> None:
    """Describe a per-unit line, and centre its values."""
    rows = totals.events + totals.others
    rate = totals.events / rows
    in_events = mean = square = 0.0
    for code in range(len(values)):
        events = below[code + 1, 1] - below[code, 1]
        share = (events + below[code + 1, 0] - below[code, 0]) / rows
        in_events += events * values[code]
        mean, square = mean + share * values[code], square + share * values[code] * values[code]
    for code in range(len(values)):
        values[code] -= mean
    line.reach = abs(values[len(values) - 1] - values[0]) + 1e-6
    line.average, line.residual = 0.0, in_events - totals.events * mean
    line.curvature = rate * (1 - rate) * rows * (square - mean * mean)


@inline
def _is_eligible(inside: Totals, totals: Totals, rule: Eligibility, required: bool) -> bool:
    outside = Totals(totals.events - inside.events, totals.others - inside.others)
    support = min(inside.events + inside.others, outside.events + outside.others)
    if support < max(rule.min_support, 1e-12 * (totals.events + totals.others)):
        return False
    if required or support >= rule.usual_support:
        return True
    return base_loss(totals) - base_loss(inside) - base_loss(outside) >= rule.evidence


@routine
def base_loss(totals: Totals) -> float:
    """The loss of giving all these rows the same risk."""
    if totals.events <= 0 or totals.others <= 0:
        return 0.0
    rate = totals.events / (totals.events + totals.others)
    return -totals.events * math.log(rate) - totals.others * math.log(1 - rate)
