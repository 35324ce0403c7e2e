"""The binning kernels in plain NumPy: slower for each row, but with no compiler to load."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Codes = NDArray[np.uint8]


def sort_with_weights(values: Floats, weights: Floats) -> tuple[Floats, Floats]:
    order = values.argsort(kind="stable")
    return values[order], weights[order].cumsum()


def find_cuts(
    ascending: Floats, reach: Floats, n_thresholds: int, every_cut_up_to: int, gaps: Floats
) -> tuple[int, int, int]:
    present = ascending[~np.isnan(ascending)]
    distinct = np.concatenate([present[:1], present[1:][present[1:] != present[:-1]]])
    chosen = np.arange(len(distinct))
    if len(distinct) > every_cut_up_to:
        total = reach[len(present) - 1] if len(reach) else len(present)
        rows = (np.arange(1, n_thresholds + 1) / (n_thresholds + 1) * (total - 1)).astype(int)
        if len(reach):
            rows = reach.searchsorted(rows, side="right")
        chosen = np.unique(distinct.searchsorted(present[rows]))
    chosen = chosen[chosen < len(distinct) - 1]
    gaps[:, : len(chosen)] = distinct[chosen], distinct[chosen + 1]
    return len(chosen), len(present), len(distinct)


def encode(values: Floats, cuts: Floats, missing: int, codes: Codes) -> None:
    codes[:] = np.where(np.isnan(values), missing, cuts.searchsorted(values))


def encode_flag(values: Floats, codes: Codes) -> bool:
    codes[:] = values == 1
    return bool(codes.any() and not codes.all() and (values == codes).all())


def count_values(indices: NDArray[Any], counts: NDArray[np.intp]) -> None:
    counts += np.bincount(indices + np.intp(1), minlength=len(counts))


def recode(indices: NDArray[Any], lookup: Codes, codes: Codes) -> None:
    codes[:] = lookup.take(indices + np.intp(1))
