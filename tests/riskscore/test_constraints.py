import numpy as np
import pytest

from autoresearch.riskscore import judge
from autoresearch.riskscore.enumeration import optimum
from autoresearch.riskscore.offer import make_offer
from autoresearch.support.errors import UserError
from tests.riskscore.patients import fit, groups, patients

X, Y = patients(600)
CONSTRAINTS = {
    "none": {},
    "direction": {"direction": {"age": "down", "dizzy": "up"}},
    "required": {"required": ["sex", "lactate"]},
    "required against its direction": {"required": ["falls"], "direction": {"falls": "down"}},
    "forbidden": {"forbidden": ["age", "ward"]},
    "cap": {"max_lines": 1, "forbidden": ["age", "dizzy"]},
    "cuts": {"cuts": {"age": [50, 90]}},
    "per unit": {"per_unit": ["falls"], "required": ["falls"]},
    "support": {"min_support": 200},
    "small points": {"max_points": 2},
    "class weights": {"class_weight": "balanced"},
}


@pytest.mark.parametrize("name", CONSTRAINTS)
def test_constrained_fits_reach_the_enumerated_optimum(name):
    gaps = []
    for seed in range(4):
        table, y = patients(600, seed)
        weights = np.random.default_rng(seed).uniform(0.5, 2, 600) if seed % 2 else None
        model = fit(table, y, weights, k=3, n_thresholds=3, **CONSTRAINTS[name])
        recipe, sample, _ = model._prepare(table, y, weights)
        problem = make_offer(sample, recipe.kinds, recipe.options, recipe.rules).problem
        rows = judge.histogram(model.total_score(table), problem.labels, problem.weights)
        gaps.append(judge.calibrate(rows).loss - optimum(problem).loss)
    # The search is a heuristic: it may miss now and then, by little, but can never do better.
    assert min(gaps) > -1e-8
    assert sum(gap < 1e-7 for gap in gaps) >= 3
    assert max(gaps) < 5e-3


def lines_on(column, **options):
    return [line for line in fit(X, Y, k=10, **options).card_.lines if line.column == column]


def test_each_constraint_shows_on_the_card():
    assert len(lines_on("ward")) > 1
    assert len(lines_on("ward", max_lines={"ward": 1})) == 1
    assert not lines_on("ward", forbidden="Ward")
    assert not lines_on("age", forbidden=[0])
    assert {line.value for line in lines_on("age", cuts={"age": [72.5]})} == {72.5}
    assert {line.test for line in lines_on("falls", categorical=["falls"])} == {"="}


@pytest.mark.parametrize("column", ["age", "lactate", "falls", "dizzy"])
@pytest.mark.parametrize("sign", [1, -1])
def test_risk_moves_only_in_the_direction_given(column, sign):
    model = fit(X, Y, k=10, direction={column: sign}, required=[column])
    sweep = X.iloc[[0] * len(X)].assign(**{column: X[column].sort_values().to_numpy()})
    steps = sign * np.diff(model.total_score(sweep[sweep[column].notna()]))
    assert steps.min() >= 0


def test_a_direction_holds_for_yes_and_no():
    table = groups("smoker", ("no", 100, 10), ("yes", 100, 50))
    assert fit(*table, direction={"smoker": "up"}).points_ == {"smoker = yes": 1}
    assert fit(*table, direction={"smoker": "down"}).points_ == {}


def test_the_default_support_yields_to_what_the_user_asks_for():
    table, y = groups("age", (60, 995, 200), (99, 5, 3))
    assert fit(table, y).points_ == {}
    assert fit(table, y, cuts={"age": [90]}).points_ == {"age <= 90": -1}
    assert fit(table, y, required=["age"]).points_ == fit(table, y, min_support=5).points_ != {}


def test_by_default_the_risk_turns_along_a_finely_cut_column_only_on_evidence():
    def ages(events_from_75, step=1):
        events = [10] * 20 + [25] * 15 + [events_from_75] * 5
        return groups("age", *[(40 + n - n % step, 50, e) for n, e in enumerate(events)])

    turning = {"age <= 59", "age <= 74"}
    assert fit(*ages(23), k=2).points_.keys() == {"age <= 59"}
    assert fit(*ages(23), k=2, min_support=1).points_.keys() == turning
    assert fit(*ages(18), k=2).points_.keys() == turning
    assert len(fit(*ages(23, step=5), k=2).points_) == 2


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"required": ["age"], "forbidden": ["age"]}, "'age' is both required and forbidden"),
        ({"required": ["age"], "max_lines": {"age": 0}}, "'age' is required, but its max_lines"),
        ({"required": ["same"]}, "no line to offer: same"),
        ({"required": ["age"], "cuts": {"age": [200]}}, "no line to offer: age"),
        ({"required": ["dizzy"], "min_support": 290}, "no line to offer: dizzy"),
        ({"required": ["agee"]}, "no column named 'agee'. Did you mean age"),
        ({"direction": {"ward": "up"}}, "'ward' has a direction, but its levels have no order"),
        ({"direction": {"age": "older"}}, "direction of 'age' must be"),
        ({"cuts": {"sex": [1]}}, "'sex' has cuts, but is not a column of numbers"),
        ({"per_unit": ["lactate"]}, "'lactate'"),
        ({"per_unit": ["age"], "cuts": {"age": [70]}}, "'age' is scored per unit, and also"),
        ({"class_weight": {2: 1}}, "class_weight must be"),
        ({"event": "fall"}, "The event must be '0' or '1'"),
        ({"k": 0}, "k must be a whole number from 1 to 30"),
    ],
)
def test_impossible_constraints_are_named(options, message):
    with pytest.raises(UserError, match=message):
        fit(X.assign(same=1), Y, **options)
