"""Each kernel against its slow twin."""

from dataclasses import replace

import numpy as np
import pytest
from scipy.special import expit

from autoresearch.riskscore import judge
from benchmarks.solver_constraints import capped, directed, per_unit, requiring, weighted
from tests.engine import twins
from tests.engine.parts import (
    engine,
    generated,
    lines_of,
    loss_of,
    models_of,
    random_supports,
    steps_for,
)

PROBLEMS = {
    "shared columns": lambda: generated(rows=2500),
    "few rows": lambda: generated(rows=70, n_thresholds=19),
    "fine cuts": lambda: generated(rows=500, columns=7, n_thresholds=99),
    "merged rows": lambda: generated(rows=4000, columns=5, n_thresholds=5),
    "weights": lambda: weighted(generated()),
    "per unit": lambda: per_unit(generated()),
}


@pytest.fixture(params=PROBLEMS)
def problem(request):
    return PROBLEMS[request.param]()


def card_of(model):
    return dict(zip(lines_of(model), model["points"].tolist(), strict=False))


def test_the_logistic_terms_are_exact_to_float32():
    odds = np.linspace(-30, 30, 4001, dtype=np.float32)
    loss, residual, curvature = engine.logistic.terms(odds, np.float32(2), np.float32(3))
    exact = odds.astype(float)
    assert loss == pytest.approx(2 * np.logaddexp(0, -exact) + 3 * np.logaddexp(0, exact), rel=2e-6)
    assert residual == pytest.approx(2 - 5 * expit(exact), abs=2e-6)
    assert curvature == pytest.approx(5 * expit(exact) * expit(-exact), rel=1e-5)


def test_the_table_holds_the_problems_rows(problem):
    table, weights = steps_for(problem).table, twins.weights_of(problem)
    n_rows = len(table.weights)
    codes = np.empty((len(table.variables), n_rows), int)
    for variable in table.variables:
        column = table.codes[variable["column"], :n_rows].astype(int)
        codes[variable["source"]] = column >> variable["shift"] & (1 << variable["bits"]) - 1

    def tally(codes, labels, weights):
        rows, places = np.unique(np.vstack([codes, labels]), axis=1, return_inverse=True)
        return np.vstack([rows, np.bincount(places.ravel(), weights)])

    packed = tally(codes, np.arange(n_rows) < table.n_events, table.weights)
    np.testing.assert_allclose(packed, tally(problem.codes, problem.labels, weights))


def test_small_variables_share_a_byte_and_equal_rows_merge():
    assert len(steps_for(PROBLEMS["shared columns"]()).table.codes) <= 6
    assert len(steps_for(PROBLEMS["merged rows"]()).table.weights) < 1000


def test_residuals(problem):
    steps, parents = steps_for(problem), models_of(random_supports(problem, 8, 5), seed=1)
    steps.expand(parents, engine.offers.Wanted(1, 1, False), steps.seen)
    for lane, parent in enumerate(parents):
        residual, _ = twins.derivatives(problem, parent)
        expected = [residual[problem.labels == 1].sum(), np.abs(residual).sum()]
        own = steps.residuals[:, lane] * steps.table.weights
        found = [own[: steps.table.n_events].sum(), np.abs(own).sum()]
        assert found == pytest.approx(expected, rel=1e-5)


@pytest.mark.parametrize("size", [0, 4])
def test_the_screen_gives_every_lines_gain(problem, size):
    steps = steps_for(problem)
    parents = models_of(random_supports(problem, 10, size), seed=2) if size else steps.root()
    steps.expand(parents, engine.offers.Wanted(1, 1, False), steps.seen)
    for number in {0, len(parents) - 1}:
        lines = sorted({*range(len(problem.low))} - {*lines_of(parents[number])})
        expected = [twins.gain(problem, parents[number], line) for line in lines]
        found = steps.gains.of_lines[number // 8, lines, number % 8]
        assert found == pytest.approx(expected, rel=1e-3, abs=2e-3)


def test_long_histograms_keep_their_digits():
    problem = generated(rows=70_000, columns=13, n_thresholds=99)
    steps, parent = steps_for(problem), models_of([[0, 150]], seed=3)
    steps.expand(parent, engine.offers.Wanted(1, 1, False), steps.seen)
    lines = [20, 100, 250, len(problem.low) - 1]
    expected = [twins.gain(problem, parent[0], line) for line in lines]
    assert steps.gains.of_lines[0, lines, 0] == pytest.approx(expected, rel=1e-3, abs=0.01)


def test_children_are_the_best_offers_not_yet_seen():
    problem = generated()
    steps = steps_for(problem)
    parents = steps.fit(models_of(random_supports(problem, 11, 3)))
    wanted = engine.offers.Wanted(12, families=255, diverse=False)
    first, second = (steps.expand(parents, wanted, steps.seen) for _ in range(2))
    steps.expand(parents, wanted._replace(children=1), engine.distinct.new_memory())
    offers = sorted(
        (parent["loss"] - steps.gains.of_lines[n // 8, line, n % 8], [*lines_of(parent), line])
        for n, parent in enumerate(parents)
        for line in range(len(problem.low))
        if line not in lines_of(parent)
    )
    assert [lines_of(child) for child in [*first, *second]] == [lines for _, lines in offers[:24]]


def test_a_removed_lines_known_gain_corrects_the_screen():
    problem = generated()
    steps = steps_for(problem)
    (model,) = models = steps.fit(models_of(random_supports(problem, 1, 3)))
    parents = steps.fit(steps.removals(models, 2, engine.distinct.new_memory()))
    wanted = engine.offers.Wanted(1000, families=255, diverse=False)
    children = [*map(lines_of, steps.expand(parents, wanted, engine.distinct.new_memory()))]

    def estimate(lines):
        lane = next(n for n, parent in enumerate(parents) if lines_of(parent) == lines[:2])
        gains, known = steps.gains.of_lines[0, :, lane], parents["loss"][lane] - model["loss"]
        screened = twins.gain(problem, parents[lane], parents["removed"][lane])
        return parents["loss"][lane] - gains[lines[2]] * known / screened

    estimates = [estimate(lines) for lines in children]
    assert estimates == pytest.approx(sorted(estimates), abs=2e-3)


@pytest.mark.parametrize(
    ("coefficients", "turns"),
    [([1, 2, 1], 0), ([1, -1, 1], 1), ([1, 1, -1], 2), ([1, -1, 0], 1), ([-1, 0, 0], 0)],
)
def test_each_turn_along_a_finely_cut_variable_is_charged(coefficients, turns):
    for n_thresholds, cost in ((99, 0.5), (19, 0.0)):
        table = steps_for(generated(n_thresholds=n_thresholds), reversal=0.5).table
        models = models_of([[2, 15, 9]])
        models["coefficients"][0, :3] = coefficients
        engine.models.charge_reversals(table, models)
        assert models["loss"][0] == turns * cost


def test_diverse_children_differ_in_their_variables():
    problem = generated(n_thresholds=99)
    steps = steps_for(problem)
    children = steps.expand(steps.root(), engine.offers.Wanted(20, 255, True), steps.seen)
    thresholds = [line for line in children["lines"][:, 0] if problem.high[line] > 5]
    assert len(set(problem.variable[thresholds])) == len(thresholds) > 2


def test_children_obey_caps_and_take_required_variables_first():
    problem = requiring(capped(generated()))
    steps, wanted = steps_for(problem), engine.offers.Wanted(40, 255, False)
    children = steps.expand(steps.root(), wanted, steps.seen)
    assert problem.required[problem.variable[children["lines"][:, 0]]].all()
    for _ in range(3):
        children = steps.expand(steps.fit(children)[:8], wanted, steps.seen)
    assert {len({*problem.variable[lines_of(child)]}) for child in children} == {4}


@pytest.mark.parametrize("size", [2, 6, 10, 16])
def test_cells(problem, size):
    """Called from Python, the routine runs on the NumPy twins of its vector instructions."""
    supports = random_supports(problem, 3, size)
    cells = engine.cells.count_cells(steps_for(problem).table, models_of(supports))
    for lane, lines in enumerate(supports):
        design, counts = cells.design[:, 1:, lane], cells.counts[: len(cells.design), :, lane]
        rows = zip(design.astype(float).round(3).tolist(), counts, strict=True)
        found = {tuple(values): count for values, count in rows if count.any()}
        expected = twins.cells(problem, lines)
        assert found.keys() == expected.keys()
        np.testing.assert_allclose([found[key] for key in expected], [*expected.values()], 1e-5)


@pytest.mark.parametrize("size", [1, 5, 8, 10, 16])
@pytest.mark.parametrize("constrain", [lambda problem: problem, directed], ids=["free", "directed"])
def test_fits_reach_the_minimum(problem, size, constrain):
    problem = constrain(problem)
    supports = random_supports(problem, 9, size)
    models = steps_for(problem, ridge=0.1, tolerance=1e-8).fit(models_of(supports))
    expected = [twins.fitted_loss(problem, supports[n], 0.1) for n in (0, 5, 8)]
    assert models["loss"][[0, 5, 8]] == pytest.approx(expected, rel=2e-5)


def test_a_rounded_card_has_the_judges_loss(problem):
    steps, models = steps_for(problem), models_of(random_supports(problem, 9, 4))
    cards = steps.fit_and_round(models, np.inf)
    judged = [loss_of(problem, card_of(card)) for card in cards]
    assert cards["loss"] / steps.weight == pytest.approx(judged, abs=2e-5)
    assert np.all(cards["loss"] < 1.02 * models["loss"])
    assert np.isinf(steps.fit_and_round(models, 0.0)["loss"]).all()


def test_a_model_that_is_not_worth_rounding_is_not_climbed_either():
    problem = generated()
    steps = steps_for(problem, gap=-1.0)
    models = steps.fit(models_of(random_supports(problem, 8, 4)))
    bar = float(np.median(models["loss"]))
    cards = steps.fit_and_round(models, bar)
    assert np.isfinite(cards["loss"]).any()
    assert np.isinf(cards["loss"][models["loss"] > bar]).all()


def test_climbing_ends_where_no_change_of_points_helps():
    problem = generated()
    cards = models_of(random_supports(problem, 3, 4))
    cards["points"][:, :4] = cards["coefficients"][:, :4] = 1
    for card in map(card_of, steps_for(problem).climb(cards, sweeps=20, stride=10)):
        rivals = (loss_of(problem, card | {j: points}) for j in card for points in range(-5, 6))
        assert min(rivals) > loss_of(problem, card) - 1e-6


def test_removals_take_the_weakest_line_first_and_never_repeat():
    steps, memory = steps_for(generated()), engine.distinct.new_memory()
    model, runner_up = models_of([[4, 20, 30]]), models_of([[4, 20, 31]])
    model["coefficients"][0, :3] = runner_up["coefficients"][0, :3] = 50, 0.01, 1
    found = [lines_of(each) for each in steps.removals(model, 8, memory, runner_up)]
    assert found == [[4, 30], [4, 20], [20, 30], [4, 31], [20, 31]]
    assert not len(steps.removals(model, 8, memory, runner_up))


def test_slides_stay_among_a_variables_thresholds():
    problem = generated()
    level = int(np.flatnonzero(~problem.ordered[problem.variable])[0])
    found = steps_for(problem).slides(models_of([[0, 1, 8, level]]), distance=2)
    moved = [[2, 1, 8], [0, 2, 8], [0, 3, 8], [0, 1, 6], [0, 1, 7]]
    assert [lines_of(each) for each in found] == [[*lines, level] for lines in moved]


def test_the_fittest_are_sorted_distinct_and_finite():
    steps, models = steps_for(generated(), zeros_last=True), models_of([[0, 1]] * 6)
    models["loss"], models["coefficients"][:, :2] = [3, np.inf, 1, np.nan, 2, 3], 1
    assert steps.fittest(models[:3], 9, models[3:])["loss"].tolist() == [1, 2, 3]
    models["coefficients"][2, 0] = 0.01
    assert steps.fittest(models, 2, beam=True)["loss"].tolist() == [2, 3]


def test_a_rare_line_needs_support_or_evidence():
    problem = generated(rows=400, n_thresholds=99, signal=4.0)

    def usable(problem, **settings):
        return steps_for(problem, **settings).table.lines["max_points"] > 0

    lines = range(len(problem.low))
    sides = np.array([np.bincount(judge.line_values(problem, line)).min() for line in lines])
    gains = [
        400 * (loss_of(problem, {}) - min(loss_of(problem, {j: p}) for p in (-1, 1))) for j in lines
    ]
    excused = np.greater(gains, 5) & (sides < 20)
    assert excused.any()
    assert (usable(problem, support=1.0) == (sides >= 20)).all()
    assert (usable(problem, support=1.0, evidence=5.0) == (sides >= 20) | excused).all()
    strict = replace(problem, min_support=30)
    assert (usable(strict, support=1.0, evidence=5.0) == (sides >= 30)).all()
