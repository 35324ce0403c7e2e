"""A column's thresholds are one ordered variable, of which a parent offers only the best."""

from engine import stages
from engine.problem import Problem
from engine.search import run
from engine.settings import SettingsTable

SETTINGS: SettingsTable = {
    "support": {"value": 0.0, "low": 0.0, "high": 2.0},
    "parents": {"value": 10, "low": 2, "high": 48},
    "children": {"value": 24, "low": 4, "high": 256, "log": True},
    "families": {"value": 1, "low": 1, "high": 255, "log": True},
    "diverse": {"value": True, "choices": [True, False]},
    "ridge": {"value": 0.002, "low": 0.0001, "high": 0.1, "log": True},
    "tolerance": {"value": 0.0001, "low": 1e-06, "high": 0.003, "log": True},
    "rounded": {"value": 16, "low": 1, "high": 64},
    "multipliers": {"value": 16, "low": 4, "high": 40},
    "swap_families": {"value": 8, "low": 1, "high": 255, "log": True},
    "starts": {"value": 3, "low": 1, "high": 16},
    "moves": {"value": 16, "low": 4, "high": 128, "log": True},
}

STAGES = [stages.grow, stages.round_best, stages.descend]


def solve(problem: Problem) -> dict[int, int]:
    return run(problem, SETTINGS, STAGES)
