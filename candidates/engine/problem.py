"""What `solve` receives."""

from typing import Any, Protocol

from numpy.typing import NDArray


class Problem(Protocol):
    """Choose at most `k` of the lines on offer, with integer points, for the lowest loss.

    Line j is the indicator `low[j] <= codes[variable[j]] <= high[j]`, or, if `unit[j] >= 0`, the
    number `units[unit[j]]`, which is the same for all rows with one code. Lines are sorted by
    variable, then by `high`. The arrays are not ours to write.
    """

    codes: NDArray[Any]  # uint8 (variables, rows)
    labels: NDArray[Any]  # uint8 (rows,)
    weights: NDArray[Any] | None  # float64 (rows,)
    units: NDArray[Any]  # float64 (per-unit lines, rows)

    n_codes: NDArray[Any]  # int32 (variables,)
    ordered: NDArray[Any]  # bool
    required: NDArray[Any]  # bool
    max_lines: NDArray[Any]  # int32

    variable: NDArray[Any]  # int32 (lines,)
    low: NDArray[Any]  # uint8
    high: NDArray[Any]  # uint8
    unit: NDArray[Any]  # int32
    min_points: NDArray[Any]  # int8
    max_points: NDArray[Any]  # int8

    k: int
    n_thresholds: int
    min_support: float | None  # summed weight on each side of a line; None leaves it to us
    may_smooth: bool  # whether we may avoid what looks like chance even if that is set
    time_limit: float
    n_jobs: int
