"""FasterRisk's policy: a beam, a pool of one-line swaps, and rounding at a fixed multiplier."""

from engine import stages
from engine.problem import Problem
from engine.search import run
from engine.settings import SettingsTable

SETTINGS: SettingsTable = {
    "parents": {"value": 10, "low": 2, "high": 48},
    "children": {"value": 100, "low": 4, "high": 256, "log": True},
    "families": {"value": 255, "low": 1, "high": 255, "log": True},
    "diverse": {"value": False, "choices": [True, False]},
    "ridge": {"value": 0.002, "low": 0.0001, "high": 0.1, "log": True},
    "rounded": {"value": 50, "low": 1, "high": 64},
    "multipliers": {"value": 32, "low": 4, "high": 40},
    "finalists": {"value": 8, "low": 1, "high": 16},
    "calibrated": {"value": False, "choices": [True, False]},
    "gap": {"value": 1.0, "low": 1e-06, "high": 1.0, "log": True},
    "swap_children": {"value": 50, "low": 4, "high": 128, "log": True},
    "swap_families": {"value": 255, "low": 1, "high": 255, "log": True},
}

STAGES = [stages.grow, stages.pool, stages.round_best]


def solve(problem: Problem) -> dict[int, int]:
    return run(problem, SETTINGS, STAGES)
