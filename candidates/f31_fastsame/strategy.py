"""A much longer search: a wide beam, long runs of swaps, and many starts of the local search."""

from engine import stages
from engine.problem import Problem
from engine.search import run
from engine.settings import SettingsTable

SETTINGS: SettingsTable = {
    "parents": {"value": 40, "low": 2, "high": 48},
    "children": {"value": 160, "low": 4, "high": 256, "log": True},
    "families": {"value": 16, "low": 1, "high": 255, "log": True},
    "diverse": {"value": False, "choices": [True, False]},
    "ridge": {"value": 0.002, "low": 0.0001, "high": 0.1, "log": True},
    "tolerance": {"value": 1e-05, "low": 1e-06, "high": 0.003, "log": True},
    "rounded": {"value": 48, "low": 1, "high": 64},
    "multipliers": {"value": 32, "low": 4, "high": 40},
    "swap_parents": {"value": 16, "low": 2, "high": 32},
    "swap_children": {"value": 48, "low": 4, "high": 128, "log": True},
    "swap_families": {"value": 16, "low": 1, "high": 255, "log": True},
    "patience": {"value": 12.0, "low": 0.5, "high": 24.0},
    "starts": {"value": 6, "low": 1, "high": 16},
    "moves": {"value": 32, "low": 4, "high": 128, "log": True},
}

STAGES = [stages.grow, stages.round_best, stages.swap, stages.descend]


def solve(problem: Problem) -> dict[int, int]:
    return run(problem, SETTINGS, STAGES)
