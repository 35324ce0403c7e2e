"""Whole searches: optima, constraints, odd problems, limits and threads."""

import copy
import os
import pickle
import random
import subprocess
import sys
from dataclasses import replace
from functools import cache
from itertools import count

import numpy as np
import pytest

from autoresearch.proposers.builtin.declarations import read_knobs
from autoresearch.riskscore.enumeration import TIE, optimum, small_problems
from autoresearch.riskscore.protocol import published_bins
from autoresearch.versions.catalogue import find_version, version_folders
from autoresearch.versions.compiled import load
from benchmarks.solver_constraints import CONSTRAINTS, weighted
from tests import manual
from tests.engine.parts import base_loss, engine, generated, loss_of

LINEAGE = [
    *("fasterrisk_v1", "v35_scratch", "f31_fastsame", "g24_fastcol", "h8_fastbeam"),
    *("i30_final", "j18_poliso", "n17_lean", "release"),
]
STAGES = ["grow", "pool", "round_best", "swap", "refine", "stack", "slide", "descend", "polish"]


@pytest.fixture(scope="module")
def solve():
    return load(find_version("release").tree).solve


def gaps(solve, problems):
    problems = [replace(problem, time_limit=1e9) for problem in problems]
    return np.array([loss_of(each, solve(each)) - optimum(each).loss for each in problems])


def problem_of(rows, labels, k):
    return replace(published_bins(np.asarray(rows, float), 9).problem(labels, k), time_limit=1e9)


def test_the_release_finds_the_enumerated_optima(solve):
    found = gaps(solve, small_problems(50))
    assert found.min() > -1e-8
    assert (found <= TIE).sum() >= 49


@pytest.mark.parametrize("name", list(CONSTRAINTS)[1:])
def test_constrained_searches_find_the_enumerated_optima(solve, name):
    found = gaps(solve, map(CONSTRAINTS[name], small_problems(7, seed=2)))
    assert found.min() > -1e-8
    assert (found <= TIE).sum() >= 6


def test_the_shipped_versions_form_one_lineage():
    assert set(version_folders(None)) == set(LINEAGE)
    assert [find_version(name).about.parent for name in LINEAGE] == [None, *LINEAGE[:-1]]


@cache
def one_problem_under_each_constraint():
    plain = replace(small_problems(2)[1], time_limit=1e9)
    problems = [constrain(plain) for constrain in CONSTRAINTS.values()]
    return [(problem, optimum(problem).loss) for problem in problems]


@pytest.mark.parametrize("name", LINEAGE)
def test_every_version_is_near_the_optimum_under_every_constraint(name):
    solve = load(find_version(name).tree).solve
    excess = [loss_of(p, solve(p)) - lowest for p, lowest in one_problem_under_each_constraint()]
    assert np.median(excess) < TIE
    assert max(excess) < 0.02
    for constrain in CONSTRAINTS.values():
        problem = constrain(generated(n_thresholds=15, k=10))
        assert loss_of(problem, solve(problem)) < 0.95 * base_loss(problem)


@pytest.mark.parametrize("name", LINEAGE)
def test_the_built_in_proposer_can_read_every_versions_settings_and_stages(name):
    assert len(read_knobs(find_version(name).tree)) > 8


def test_any_stages_with_any_settings_give_a_valid_card():
    ranges = {}
    for name in LINEAGE:
        ranges |= load(find_version(name).tree).SETTINGS
    dice = random.Random(0)
    for seed in range(80):
        stages = [getattr(engine.stages, name) for name in dice.choices(STAGES, k=seed % 6)]
        settings = {
            name: {
                "value": dice.choice(row.get("choices") or [row["low"], row["value"], row["high"]])
            }
            for name, row in ranges.items()
        }
        problem = generated(rows=150, columns=6, k=1 + seed % 7, signal=1 + seed % 9, seed=seed)
        problem = dice.choice(list(CONSTRAINTS.values()))(problem)
        assert (
            loss_of(problem, engine.search.run(problem, settings, stages))
            <= base_loss(problem) + 1e-9
        )


@pytest.mark.parametrize(
    ("rows", "labels", "loss"),
    [
        ([[0], [1]], [0, 1], 0),
        ([[0], [1], [0], [1]], [0, 0, 1, 1], np.log(2)),
        ([[0], [1], [2]], [1, 1, 1], 0),
        ([[0, 0], [1, 1]] * 10, [0, 1] * 9 + [1, 0], 0.3251),
        ([[a, b, c] for a in (0, 1) for b in (0, 1) for c in (0, 1)], [0, 0, 0, 1, 0, 1, 1, 1], 0),
    ],
    ids=["two rows", "no signal", "one outcome", "equal columns", "separable"],
)
@pytest.mark.parametrize("k", [3, 100])
def test_odd_problems(solve, rows, labels, loss, k):
    problem = problem_of(rows, labels, k)
    assert loss_of(problem, solve(problem)) == pytest.approx(loss, abs=1e-4)


@pytest.mark.parametrize("pure_rows", [12, 60])
def test_a_line_whose_rows_have_one_outcome_gets_the_best_points(solve, pure_rows):
    """Its real coefficient is huge, and says little about the points that suit the others."""
    problems = []
    for seed in range(25):
        random = np.random.default_rng(seed)
        flags = random.random((300, 2)) < 0.4
        labels = flags @ random.uniform(0.5, 2.5, 2) - 3 > random.logistic(size=300)
        labels[:pure_rows] = False
        rows = np.column_stack([flags, np.arange(300) < pure_rows])
        problems.append(problem_of(rows, labels, k=3))
    assert gaps(solve, problems).max() < 1e-6


@pytest.mark.parametrize("side", [-1, 1])
def test_a_line_that_dwarfs_the_others_is_stacked(solve, side):
    problems = []
    for seed in range(6):
        random = np.random.default_rng(seed)
        level, flags = random.integers(0, 6, 3000), random.random((3000, 3)) < 0.5
        labels = (level < 3) & (flags @ [0.9, 0.5, 0.1] - 0.5 > random.logistic(size=3000))
        problems.append(problem_of(np.column_stack([side * level, flags]), labels, k=4))
    assert gaps(solve, problems).max() < 1e-6


def test_with_no_eligible_line_the_card_is_empty(solve):
    assert solve(replace(generated(), min_support=500)) == {}


def test_thirty_lines_and_a_hundred_points(solve):
    narrow = generated(rows=3000, columns=30, k=30)
    wide = replace(narrow, min_points=20 * narrow.min_points, max_points=20 * narrow.max_points)
    shorter = replace(narrow, k=10)
    losses = [loss_of(problem, solve(problem)) for problem in (wide, narrow, shorter)]
    assert losses == sorted(losses)


def test_whole_weights_count_as_repeated_rows(solve):
    problem = generated(k=5)
    times = np.random.default_rng(0).integers(1, 4, len(problem.labels))
    codes, labels = problem.codes.repeat(times, axis=1), problem.labels.repeat(times)
    repeated = replace(problem, codes=codes, labels=labels)
    assert solve(replace(problem, weights=times.astype(float))) == solve(repeated)


@pytest.mark.parametrize("factor", [1e-9, 1e12])
def test_the_scale_of_the_weights_does_not_matter(solve, factor):
    problem = replace(weighted(generated()), min_support=0.0)
    assert solve(replace(problem, weights=problem.weights * factor)) == solve(problem)


def test_a_search_repeats_itself_and_leaves_the_problem_alone(solve):
    problem = weighted(generated(n_thresholds=99, k=10))
    before, first = copy.deepcopy(problem), solve(problem)
    solve(generated(seed=1))
    assert solve(problem) == first
    np.testing.assert_equal(vars(problem), vars(before))


def test_threads_give_the_same_card(solve):
    problem = generated(rows=40_000, columns=30, n_thresholds=99, k=10)
    assert problem.codes.size >= engine.search.WORTH_THREADS
    assert solve(replace(problem, n_jobs=3)) == solve(replace(problem, n_jobs=2)) == solve(problem)


def test_a_time_limit_gives_the_best_card_so_far(solve, monkeypatch):
    problem = CONSTRAINTS["a required variable"](generated(k=7))
    monkeypatch.setattr(engine.search, "monotonic", count().__next__)  # a second at each look
    losses = [loss_of(problem, solve(replace(problem, time_limit=t))) for t in (0, 3, 6, 1000)]
    assert base_loss(problem) >= losses[0] > losses[1] > losses[2] >= losses[3]


ELSEWHERE = """
import pickle, sys
from autoresearch.versions.catalogue import find_version
from autoresearch.versions.compiled import load
solve = load(find_version("release").tree).solve
pickle.dump([solve(problem) for problem in pickle.load(sys.stdin.buffer)], sys.stdout.buffer)
"""


@pytest.mark.parametrize(
    ("variable", "value", "k"), [("NUMBA_CPU_NAME", "generic", 10), ("NUMBA_DISABLE_JIT", "1", 3)]
)
def test_the_same_cards_without_wide_vectors_or_a_compiler(solve, variable, value, k):
    plain = generated(rows=15 * k * k, columns=2 + k, n_thresholds=k, k=k)
    problems = [plain, CONSTRAINTS["all of them"](plain)]
    done = subprocess.run(
        [sys.executable, "-W", "error::RuntimeWarning", "-c", ELSEWHERE],
        input=pickle.dumps(problems),
        env=os.environ | {variable: value},
        capture_output=True,
    )
    assert done.returncode == 0, done.stderr.decode()
    assert pickle.loads(done.stdout) == [solve(problem) for problem in problems]


def test_the_version_in_the_docs_runs(tmp_path):
    (source,) = manual.blocks("solver.md", "python")
    (tmp_path / "strategy.py").write_text(source)
    problem = generated()
    card = load(find_version(tmp_path).tree).solve(problem)
    assert loss_of(problem, card) < 0.9 * base_loss(problem)
