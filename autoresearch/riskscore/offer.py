"""The problem that a user's own fit hands to the solver: its lines, bounds and constraints."""

import math
from collections.abc import Mapping
from concurrent.futures import ThreadPoolExecutor
from itertools import chain
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from autoresearch.riskscore.binning import NOTHING, Binner, Variable
from autoresearch.riskscore.cells import Kind
from autoresearch.riskscore.limits import MAX_CUTS, MAX_LINES
from autoresearch.riskscore.options import Constraints, Options
from autoresearch.riskscore.problem import Problem
from autoresearch.riskscore.sample import Sample
from autoresearch.riskscore.solving import kernels
from autoresearch.riskscore.spelling import key_of
from autoresearch.riskscore.twins import Codes, Floats
from autoresearch.support.errors import UserError

Ints = NDArray[np.int32]

OVERWHELMING = 15.0
"""A likelihood-ratio statistic that noise reaches on about one line in 10,000."""
_THREADS_FROM = 20_000  # rows


class Offer(NamedTuple):
    variables: list[Variable]
    problem: Problem
    sums: Floats  # (variables, codes, 2): the rows without the event, and with it
    unmet: list[str]  # required variables that have no line to offer, and so are not required


def default_support(rows: float) -> float:
    return min(math.sqrt(rows), rows / 20)


def make_offer(
    sample: Sample, kinds: Mapping[str, Kind], options: Options, rules: Constraints
) -> Offer:
    variables, codes = _bin(sample, kinds, options, rules)
    index = {name: place for place, name in enumerate(kinds)}
    fields = chain.from_iterable(map(_layout, variables))
    layout = np.fromiter(fields, np.int32).reshape(-1, 4)
    sums = np.zeros((len(variables), max((v.n_codes for v in variables), default=1), 2))
    weights = NOTHING if sample.weights is None else sample.weights
    kernels().tally(codes, sample.labels, weights, sums)

    if options.min_support is None:
        lines = _supported(sums, layout, default_support(sample.size), OVERWHELMING)
        # The default rule never overrules the user's own cuts, or starves a required variable.
        starved = [index[name] for name in rules.required if index[name] not in lines[0]]
        if exempt := starved + [index[name] for name in rules.cuts if name in index]:
            support = np.full(len(variables), default_support(sample.size))
            support[exempt] = 0
            lines = _supported(sums, layout, support, OVERWHELMING)
    else:
        lines = _supported(sums, layout, options.min_support / sample.unit, math.inf)

    per_unit = [variables[index[name]] for name in rules.per_unit if name in index]
    units = np.empty((len(per_unit), len(sample.labels)))
    for row, variable in enumerate(per_unit):
        units[row] = _units(sample, variable)
    lines, unit = _with_unit_lines(lines, [(index[v.name], v.n_codes) for v in per_unit])
    unmet = [name for name in rules.required if index[name] not in lines[0]]
    required = np.zeros(len(variables), bool)
    for name in rules.required:
        required[index[name]] = name not in unmet
    max_lines = np.full(len(variables), MAX_LINES, np.int32)
    for name in rules.max_lines.keys() & index.keys():
        max_lines[index[name]] = min(rules.max_lines[name], MAX_LINES)
    bound = np.full(len(unit), options.max_points, np.int8)
    problem = Problem(
        codes=codes,
        labels=sample.labels,
        weights=sample.weights_by_class(options.class_weight),
        units=units,
        n_codes=layout[:, 1].copy(),
        ordered=layout[:, 2].astype(bool),
        required=required,
        max_lines=max_lines,
        variable=lines[0].copy(),
        low=lines[1].astype(np.uint8),
        high=lines[2].astype(np.uint8),
        unit=unit,
        min_points=-bound,
        max_points=bound,
        k=int(options.k),
        n_thresholds=int(options.n_thresholds),
        min_support=0.0,
        may_smooth=options.min_support is None,
        time_limit=math.inf if options.time_limit is None else float(options.time_limit),
        n_jobs=options.threads,
    )
    for name, sign in rules.direction.items():
        if sign and name in index:
            _direct(problem, index[name], variables[index[name]], sign)
    return Offer(variables, problem, sums, unmet)


def _bin(
    sample: Sample, kinds: Mapping[str, Kind], options: Options, rules: Constraints
) -> tuple[list[Variable], Codes]:
    fineness = int(options.n_thresholds)
    usual = Binner(
        sample.table, fineness, fineness + 1, kernels(), MAX_CUTS, sample.weights, rules.cuts
    )
    by_unit = usual._replace(every_cut_up_to=MAX_CUTS + 1)
    codes = np.empty((len(kinds), len(sample.labels)), np.uint8)

    def bin_column(name: str, into: Codes) -> Variable:
        return (by_unit if name in rules.per_unit else usual).bin(name, kinds[name], into)

    if options.threads == 1 or len(sample.labels) < _THREADS_FROM:
        return list(map(bin_column, kinds, codes)), codes
    with ThreadPoolExecutor(options.threads) as pool:
        return list(pool.map(bin_column, kinds, codes)), codes


def _layout(variable: Variable) -> tuple[int, int, bool, bool]:
    """With missing values, the two sides of a flag are not complements, so both get a line."""
    n_values = variable.n_values
    is_ordered = variable.kind != "category" and not (variable.has_missing and n_values == 2)
    return n_values, variable.n_codes, is_ordered, variable.has_missing


def _supported(sums: Floats, layout: Ints, support: float | Floats, overwhelming: float) -> Ints:
    lines = np.empty((3, sums.size // 2), np.int32)
    count = kernels().offer_lines(sums, layout, np.full(len(sums), support), overwhelming, lines)
    return lines[:, :count]


def _units(sample: Sample, variable: Variable) -> Floats:
    name, remedy = variable.name, "Mend that, or do not score it per unit."
    if variable.kind not in ("number", "flag") or variable.distinct > MAX_CUTS + 1:
        raise UserError(f"{name!r} is not a count with at most {MAX_CUTS + 1} values. {remedy}")
    values = sample.table.numbers(name)
    if (wrong := values != values.round()).any():
        row = wrong.argmax()
        cell = "an empty cell" if np.isnan(values[row]) else values[row]
        raise sample.table.fault(name, row, f"{cell} is not a whole number of units. {remedy}")
    return values


def _with_unit_lines(lines: Ints, per_unit: list[tuple[int, int]]) -> tuple[Ints, Ints]:
    """Swap the thresholds of each (variable, count of codes) for one line that scores per unit."""
    unit: Ints = np.full(lines.shape[1], -1, np.int32)
    for row, (variable, n_codes) in enumerate(per_unit):
        if n_codes > 1:
            start, end = lines[0].searchsorted([variable, variable + 1])
            line = [[variable], [0], [n_codes - 1]]
            lines = np.hstack([lines[:, :start], line, lines[:, end:]], dtype=np.int32)
            unit = np.hstack([unit[:start], row, unit[end:]], dtype=np.int32)
    return lines, unit


def _direct(problem: Problem, index: int, variable: Variable, sign: int) -> None:
    """Bound the points so that risk moves one way with the variable. Missing values stay free."""
    if variable.kind == "category" and not {*map(key_of, variable.levels)} <= {"0", "1"}:
        raise UserError(
            f"{variable.name!r} has a direction, but its levels have no order. "
            "Recode it as numbers, as yes and no, or as an ordered category."
        )
    own = (problem.variable == index) & (problem.low < variable.n_values)
    rises = (problem.low > 0) | (problem.unit >= 0)
    problem.min_points[own & (rises == (sign > 0))] = 0
    problem.max_points[own & (rises != (sign > 0))] = 0
