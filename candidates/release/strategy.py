"""Grow a beam, round it, swap lines for as long as that pays, and refine the points."""

from engine import stages
from engine.problem import Problem
from engine.search import run
from engine.settings import SettingsTable

SETTINGS: SettingsTable = {
    "support": {"value": 1.0, "low": 0.0, "high": 2.0},
    "evidence": {"value": 12.0, "low": 4.0, "high": 100.0, "log": True},
    "reversal": {"value": 0.75, "low": 0.0, "high": 3.0},
    "focus": {"value": 0.5, "low": 0.0, "high": 4.0},
    "parents": {"value": 8, "low": 2, "high": 48},
    "children": {"value": 8, "low": 4, "high": 256, "log": True},
    "families": {"value": 4, "low": 1, "high": 255, "log": True},
    "diverse": {"value": False, "choices": [True, False]},
    "ridge": {"value": 0.001, "low": 1e-05, "high": 0.1, "log": True},
    "tolerance": {"value": 0.0001, "low": 1e-06, "high": 0.003, "log": True},
    "rounded": {"value": 8, "low": 1, "high": 64},
    "multipliers": {"value": 16, "low": 4, "high": 40},
    "finalists": {"value": 4, "low": 1, "high": 16},
    "gap": {"value": 1.0, "low": 1e-06, "high": 1.0, "log": True},
    "swap_parents": {"value": 8, "low": 2, "high": 32},
    "swap_children": {"value": 16, "low": 4, "high": 128, "log": True},
    "swap_families": {"value": 20, "low": 1, "high": 255, "log": True},
    "patience": {"value": 3.0, "low": 0.5, "high": 8.0},
    "least_gain": {"value": 0.0, "low": 0.0, "high": 0.0003},
}

COARSE_UP_TO = 19  # thresholds, which leave too little room to overfit for a minimum support to pay
COARSE: SettingsTable = {"support": {"value": 0.0, "low": 0.0, "high": 2.0}}

STAGES = [stages.grow, stages.round_best, stages.swap, stages.refine, stages.stack]


def solve(problem: Problem) -> dict[int, int]:
    is_coarse = problem.n_thresholds <= COARSE_UP_TO
    return run(problem, {**SETTINGS, **COARSE} if is_coarse else SETTINGS, STAGES)
