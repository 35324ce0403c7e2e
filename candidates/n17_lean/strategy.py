"""The published release: j18_poliso, with leaner settings for coarsely cut columns."""

from engine import stages
from engine.problem import Problem
from engine.search import run
from engine.settings import SettingsTable

SETTINGS: SettingsTable = {
    "support": {"value": 1.0, "low": 0.0, "high": 2.0},
    "parents": {"value": 8, "low": 2, "high": 48},
    "children": {"value": 16, "low": 4, "high": 256, "log": True},
    "families": {"value": 1, "low": 1, "high": 255, "log": True},
    "diverse": {"value": True, "choices": [True, False]},
    "ridge": {"value": 0.002, "low": 0.0001, "high": 0.1, "log": True},
    "tolerance": {"value": 0.0001, "low": 1e-06, "high": 0.003, "log": True},
    "rounded": {"value": 8, "low": 1, "high": 64},
    "multipliers": {"value": 16, "low": 4, "high": 40},
    "swap_children": {"value": 16, "low": 4, "high": 128, "log": True},
    "swap_families": {"value": 8, "low": 1, "high": 255, "log": True},
    "patience": {"value": 0.75, "low": 0.5, "high": 8.0},
    "slide": {"value": 1, "low": 1, "high": 6},
    "starts": {"value": 1, "low": 1, "high": 16},
    "moves": {"value": 8, "low": 4, "high": 128, "log": True},
    "separable": {"value": 0.25, "low": 0.0, "high": 1.0},
    "polish_moves": {"value": 128, "low": 16, "high": 1024, "log": True},
}

COARSE_UP_TO = 19  # thresholds
COARSE: SettingsTable = {
    "support": {"value": 0.0, "low": 0.0, "high": 2.0},
    "parents": {"value": 8, "low": 2, "high": 48},
    "diverse": {"value": False, "choices": [True, False]},
    "zeros_last": {"value": True, "choices": [True, False]},
}

STAGES = [stages.grow, stages.round_best, stages.swap, stages.slide, stages.descend, stages.polish]


def solve(problem: Problem) -> dict[int, int]:
    is_coarse = problem.n_thresholds <= COARSE_UP_TO
    return run(problem, {**SETTINGS, **COARSE} if is_coarse else SETTINGS, STAGES)
