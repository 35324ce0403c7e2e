"""Everything that a version can tune, with the value that it has unless the version says so."""

from collections.abc import Mapping
from typing import Any, NamedTuple


class Settings(NamedTuple):
    # Which lines are on offer
    support: float = 0.0  # times √rows, on each side of a line
    evidence: float = 1e9  # the loss, summed over rows, that excuses a line from that
    reversal: float = 0.0  # the loss, summed over rows, that a turn of the risk must save
    focus: float = 0.0  # skip a variable whose last gain is below this times the weakest child's

    # Growing
    parents: int = 8
    children: int = 16  # fitted at each size
    families: int = 1  # a parent offers the best threshold in each of this many runs of them
    diverse: bool = True  # one child for each multiset of variables
    zeros_last: bool = False  # rank last a model with a coefficient that would round to 0
    ridge: float = 0.002
    tolerance: float = 1e-4  # of a real-valued fit, in mean loss

    # Rounding
    rounded: int = 16  # models of the beam
    multipliers: int = 16
    finalists: int = 4  # runs of those, of which each has its best rounding calibrated
    calibrated: bool = True  # if not, a rounding is judged at its own multiplier
    gap: float = 2.5e-5  # times k²: the mean loss that rounding may cost before points are climbed

    # Swapping
    swap_parents: int = 8
    swap_children: int = 16
    swap_families: int = 8
    patience: float = 2.5  # models whose every line is swapped in vain, before giving up
    least_gain: float = 0.0  # in mean loss, for a round to count as one with a gain
    slide: int = 2  # thresholds to each side

    # Searching on points
    starts: int = 2
    moves: int = 16  # swaps that are judged exactly in each step
    separable: float = 0.25  # polish only if the loss is below this share of the base rate's
    polish_moves: int = 128


SettingsTable = Mapping[str, Mapping[str, Any]]


def read_settings(table: SettingsTable) -> Settings:
    """Values take the types of their defaults, since another type would compile kernels again."""
    defaults = Settings._field_defaults
    return Settings(**{name: type(defaults[name])(row["value"]) for name, row in table.items()})
