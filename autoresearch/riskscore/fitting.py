"""From rows and options to a card: screen, offer, solve, calibrate."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from autoresearch.riskscore import judge
from autoresearch.riskscore.binning import NOTHING, Variable
from autoresearch.riskscore.calibration import calibrated_card
from autoresearch.riskscore.card import Card
from autoresearch.riskscore.cautions import giveaway, too_good
from autoresearch.riskscore.cells import Kind
from autoresearch.riskscore.cuts import shortest_cut
from autoresearch.riskscore.lines import Input, Line, Test
from autoresearch.riskscore.offer import Offer, make_offer
from autoresearch.riskscore.options import Constraints, Options
from autoresearch.riskscore.problem import Points, Problem
from autoresearch.riskscore.sample import Sample
from autoresearch.riskscore.screening import screen
from autoresearch.riskscore.solving import Solver, announcing_compilation, find_solver, kernels
from autoresearch.riskscore.spelling import key_of
from autoresearch.support.errors import UserError


class Recipe(NamedTuple):
    """All that is settled from the whole table, so that refits on parts of it agree."""

    options: Options
    rules: Constraints
    kinds: dict[str, Kind]
    left_out: dict[str, str]
    solver: Solver

    @classmethod
    def of(cls, sample: Sample, options: Options) -> "Recipe":
        rules = Constraints.of(options, sample.table)
        sample.table.loops = kernels()
        with announcing_compilation:
            kinds, left_out = screen(
                sample.table, rules.asked_for, rules.categorical, rules.forbidden
            )
        kinds |= _amounts(sample, kinds, rules)
        return cls(options, rules, kinds, left_out, find_solver(options.version))

    def fit(self, sample: Sample, is_refit: bool = False) -> Card:
        """In a refit on some of the rows, a required variable may well be constant."""
        with announcing_compilation:
            offer = make_offer(sample, self.kinds, self.options, self.rules)
            if offer.unmet and not is_refit:
                raise UserError(
                    f"Required, but with no line to offer: {', '.join(offer.unmet)}. A variable "
                    "must vary, with rows (min_support of them, if set) on each side of a cut."
                )
            points, is_late = self.solver.solve(offer.problem)
            return self._card(sample, offer, points, is_late)

    def _card(self, sample: Sample, offer: Offer, points: Points, is_late: bool) -> Card:
        lines, shift = _card_lines(offer, points)
        used = sorted({offer.problem.variable.item(line) for line in points})
        variables = [offer.variables[index] for index in used]
        card = calibrated_card(
            sample,
            lines,
            [_input(variable, sample, self.rules) for variable in variables],
            _count_totals(offer.problem, points, shift, sample),
            f"{self.solver.name} ({self.solver.digest})",
            kernels(),
        )
        if card.auc > 0.7:
            for index, variable in zip(used, variables, strict=True):
                sums = offer.sums[index]
                card.cautions.extend(giveaway(variable, sums, kernels().share_apart(sums), sample))
        if not card.cautions:
            card.cautions.extend(too_good(card.auc))
        if is_late:
            card.notes.append("The time limit ended the search. A longer one may do better.")
        if self.left_out:
            card.notes.append(_left_out_notice(self.left_out))
        card.notes.extend(_pooling_notice(offer.variables))
        card.notes.extend(_zeros_notice(variables, sample))
        return card


def _amounts(sample: Sample, kinds: Mapping[str, Kind], rules: Constraints) -> dict[str, Kind]:
    """Cuts, units and directions speak of amounts, even where numbers have a category's type."""
    unordered = [name for name in rules.direction if kinds.get(name) == "category"]
    amounts: dict[str, Kind] = {
        name: "number"
        for name in (*rules.per_unit, *rules.cuts, *unordered)
        if kinds.get(name) in ("category", "ordered")
        and name not in rules.categorical
        and sample.table.cells(name).kind() == "number"
    }
    for name in rules.cuts:
        if name not in amounts and kinds.get(name, "number") != "number":
            raise UserError(f"{name!r} has cuts, but is not a column of numbers. Drop them.")
    return amounts


def _left_out_notice(left_out: Mapping[str, str]) -> str:
    groups = [
        f"{', '.join(name for name in left_out if left_out[name] == what)} (taken for {what})"
        for what in dict.fromkeys(left_out.values())
    ]
    return f"Left off the card: {'; '.join(groups)}. To use one, allow it by name."


def _pooling_notice(variables: list[Variable]) -> list[str]:
    return [
        f"Only the {len(v.levels)} commonest of the {v.distinct:,} levels of {v.name} were offered."
        for v in variables
        if v.rare_levels
    ]


def _zeros_notice(variables: list[Variable], sample: Sample) -> list[str]:
    """Spreadsheets drop leading zeros, so 007 is 7. Yet some codes, such as ICD-9's, differ so."""
    notices = []
    for name in (variable.name for variable in variables if not variable.is_numeric):
        codes = {v for v in sample.table.cells(name).values if isinstance(v, str) and v.isdigit()}
        if alike := sorted(c for c in codes if c[0] == "0" and c.lstrip("0") in codes):
            notices.append(
                f"In {name}, {alike[0]} and {alike[0].lstrip('0')} count as one level. "
                "If they differ, put a letter before every code."
            )
    return notices


def _count_totals(problem: Problem, points: Points, shift: int, sample: Sample) -> judge.Histogram:
    """The rows at each total. Totals that fit in a byte are counted as one more variable."""
    span = sum(map(abs, points.values())) + 1
    if span > 256 or len(problem.units) or not points:
        return judge.histogram(judge.totals(problem, points) + shift, sample.labels, sample.weights)
    variable, low, high = problem.variable.item, problem.low.item, problem.high.item
    lines = np.array([(variable(j), low(j), high(j), value) for j, value in points.items()])
    weights, found = NOTHING if sample.weights is None else sample.weights, np.empty((3, span))
    count = kernels().count_totals(problem.codes, sample.labels, weights, lines, found)
    return judge.Histogram(found[0, :count] + shift, found[1, :count], found[2, :count])


def _card_lines(offer: Offer, points: Points) -> tuple[list[Line], int]:
    """The lines as people read them, and what that adds to every total."""
    problem, lines, shift = offer.problem, [], 0
    for line, value in points.items():
        variable, code = offer.variables[problem.variable.item(line)], problem.high.item(line)
        if problem.unit.item(line) >= 0:
            lines.append(Line(variable.name, "per unit", None, value))
        elif code >= variable.n_values:
            lines.append(Line(variable.name, "is missing", None, value))
        elif _reads_better_reversed(variable, value):
            lines.append(Line(variable.name, *_test(variable, 1 - code), -value))
            shift -= value
        else:
            lines.append(Line(variable.name, *_test(variable, code), value))
    return lines, shift


def _reads_better_reversed(variable: Variable, points: int) -> bool:
    """A flag scores when it is set, and of two named levels the riskier one scores."""
    if variable.has_missing or variable.distinct != 2 or variable.n_values != 2:
        return False
    if variable.is_numeric:
        return variable.cuts[0] == 0
    return variable.kind == "ordered" or (points < 0 and key_of(variable.levels[1]) != "1")


def _test(variable: Variable, code: int) -> tuple[Test, float | str]:
    if variable.kind == "flag":
        return "=", "true" if code else "false"
    if not variable.is_numeric:
        is_span = variable.kind == "ordered" and variable.n_values > 2
        return "<=" if is_span else "=", variable.levels[code]
    test: Test = "<=" if code < len(variable.cuts) else ">"
    code = min(code, len(variable.cuts) - 1)
    cut = float(variable.cuts[code])
    if variable.kind == "date":
        return test, str(np.datetime64(int(cut), "D"))
    return test, shortest_cut(cut, float(variable.above[code])) if len(variable.above) else cut


def _input(variable: Variable, sample: Sample, rules: Constraints) -> Input:
    span = None
    if variable.name in rules.per_unit:
        values: NDArray[Any] = sample.table.numbers(variable.name)
        span = float(values.min()), float(values.max())
    levels = (*variable.levels, *variable.rare_levels)
    return Input(variable.name, variable.kind, variable.has_missing, levels, span)
