"""What a version's `solve` receives. Promoted versions depend on it, so it is a stored format."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

Points = dict[int, int]
"""What `solve` returns: the points of each chosen line, by the line's index."""


@dataclass(frozen=True)
class Problem:
    """Choose at most `k` of the lines on offer, with integer points, for the lowest loss.

    Line j is the indicator `low[j] <= codes[variable[j]] <= high[j]`. An ordered variable offers
    thresholds (`low` is 0), and its missing values, if any, have its last code and a line of their
    own. An unordered one offers single levels (`low == high`). A line with `unit[j] >= 0` scores
    `units[unit[j]]` per unit instead: its variable is ordered, has one code for each distinct value
    and none missing, and its `low` and `high` span all codes.

    Lines are sorted by variable, then by `high`, with a variable's per-unit line last. Arrays are
    C-contiguous and writable, and `solve` must not write to them.
    """

    codes: NDArray[np.uint8]  # (variables, rows)
    labels: NDArray[np.uint8]  # (rows,) 1 is the event
    weights: NDArray[np.float64] | None  # (rows,) positive
    units: NDArray[np.float64]  # (per-unit lines, rows)

    n_codes: NDArray[np.int32]  # (variables,)
    ordered: NDArray[np.bool_]  # (variables,)
    required: NDArray[np.bool_]  # (variables,) must have a line with points
    max_lines: NDArray[np.int32]  # (variables,)

    variable: NDArray[np.int32]  # (lines,)
    low: NDArray[np.uint8]  # (lines,)
    high: NDArray[np.uint8]  # (lines,)
    unit: NDArray[np.int32]  # (lines,) a row of `units`, or -1
    min_points: NDArray[np.int8]  # (lines,) at most 0
    max_points: NDArray[np.int8]  # (lines,) at least 0

    k: int
    n_thresholds: int  # how finely the numeric columns were cut
    min_support: float | None = None  # summed weight on each side of a line; None: version's own
    time_limit: float = 60.0  # seconds
    n_jobs: int = 1
    format: int = 1
    may_smooth: bool = False  # a version may avoid what looks like chance, despite a `min_support`
