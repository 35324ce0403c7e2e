"""Columns become variables, with one byte for each row: the codes that a solver searches."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from types import ModuleType
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from autoresearch.riskscore import twins
from autoresearch.riskscore.cells import Cells, Kind
from autoresearch.riskscore.columns import Table
from autoresearch.riskscore.limits import MAX_CUTS
from autoresearch.riskscore.spelling import BLANKS, key_of, text_of
from autoresearch.riskscore.twins import Codes, Floats

NO_LINE = 255
"""The code of a value that training never saw. No line covers it."""
NOTHING: Floats = np.empty(0)
_ZERO, _ONE = np.zeros(1), np.ones(1)


@dataclass(slots=True)
class Variable:
    """Codes count up through the bands between `cuts`, or through `levels`.

    Levels too rare to have a code share the next one. Missing values have the last.
    """

    name: str
    kind: Kind
    has_missing: bool
    distinct: int
    cuts: Floats
    above: Floats  # the next value; empty for given cuts
    levels: Sequence[str] = ()
    rare_levels: Sequence[str] = ()
    is_numeric: bool = field(init=False)
    n_values: int = field(init=False)  # the codes that stand for one band or one level
    n_codes: int = field(init=False)

    def __post_init__(self) -> None:
        self.is_numeric = self.kind not in ("category", "ordered")
        self.n_values = len(self.cuts) + 1 if self.is_numeric else len(self.levels)
        self.n_codes = self.n_values + bool(self.rare_levels) + self.has_missing

    def encode(self, table: Table, codes: Codes) -> None:
        missing = self.n_codes - 1 if self.has_missing else NO_LINE
        name = table.find(self.name)
        if self.is_numeric:
            twins.encode(table.measure(name, self.kind), self.cuts, missing, codes)
            return
        known = dict.fromkeys(BLANKS, missing)
        known |= {key_of(level): len(self.levels) for level in self.rare_levels}
        known |= {key_of(level): code for code, level in enumerate(self.levels)}
        cells = table.cells(name)
        per_value = [known.get(key_of(text_of(value)), NO_LINE) for value in cells.values]
        codes[:] = cells.spread(per_value, missing)


class Binner(NamedTuple):
    """Bins the columns of one table. Each method writes the rows' codes into `codes`."""

    table: Table
    n_thresholds: int
    every_cut_up_to: int  # distinct values
    loops: ModuleType = twins  # or `kernels`
    max_levels: int = MAX_CUTS
    weights: Floats | None = None
    own_cuts: Mapping[str, Sequence[float]] = {}

    def bin(self, name: str, kind: Kind, codes: Codes) -> Variable:
        if kind in ("category", "ordered"):
            return self._group(name, kind, codes)
        return self._cut(name, kind, codes)

    def _cut(self, name: str, kind: Kind, codes: Codes) -> Variable:
        values = self.table.measure(name, kind)
        is_like_a_flag = values.item(0) in (0.0, 1.0) and name not in self.own_cuts
        if is_like_a_flag and self.loops.encode_flag(values, codes):
            return Variable(name, kind, False, 2, _ZERO, _ONE)
        ascending, reach = self._sorted(values)
        gaps = np.empty((2, MAX_CUTS))
        n_cuts, present, distinct = self.loops.find_cuts(
            ascending, reach, self.n_thresholds, self.every_cut_up_to, gaps
        )
        if math.isinf(ascending.item(0)) or math.isinf(ascending.item(present - 1)):
            self.table.refuse_infinity(name, values)
        cuts, above = gaps[0, :n_cuts], gaps[1, :n_cuts]
        if name in self.own_cuts:
            cuts, above = np.array(self.own_cuts[name]), NOTHING
        self.loops.encode(values, cuts, len(cuts) + 1, codes)
        return Variable(name, kind, present < len(values), distinct, cuts, above)

    def _sorted(self, values: Floats) -> tuple[Floats, Floats]:
        """The values in order, with their running weight unless every cut is offered anyway."""
        # Sorting with weights is slower, and many ties in the first rows hint that it is needless.
        if self.weights is None or len(set(values[:64].tolist())) < min(self.every_cut_up_to, 32):
            ascending = values.copy()
            ascending.sort()
            if self.weights is None:
                return ascending, NOTHING
            if np.count_nonzero(ascending[1:] != ascending[:-1]) < self.every_cut_up_to:
                return ascending, NOTHING
        return self.loops.sort_with_weights(values, self.weights)

    def _group(self, name: str, kind: Kind, codes: Codes) -> Variable:
        cells = self.table.cells(name)
        sizes, places = merged_levels(cells, kind == "ordered", self.loops)
        levels, rare = list(sizes), []
        if len(levels) > (MAX_CUTS if kind == "ordered" else self.max_levels):
            kind = "category"
            common = set(sorted(levels, key=lambda level: -sizes[level])[: self.max_levels])
            rare = [level for level in levels if level not in common]
            kept = {level: code for code, level in enumerate(x for x in levels if x in common)}
            places = [kept.get(levels[place], len(kept)) if place >= 0 else -1 for place in places]
            levels = list(kept)
        missing = len(levels) + bool(rare)
        lookup = np.array([missing if place < 0 else place for place in (-1, *places)], np.uint8)
        self.loops.recode(cells.codes, lookup, codes)
        has_missing = sum(sizes.values()) < len(codes)
        return Variable(name, kind, has_missing, len(sizes), NOTHING, NOTHING, levels, rare)


def merged_levels(
    cells: Cells, ordered: bool, loops: ModuleType = twins
) -> tuple[dict[str, int], list[int]]:
    """Each level's commonest spelling with its count of rows; and each value's level, or -1."""
    texts = list(map(text_of, cells.values))
    keys = list(map(key_of, texts))
    blanks = _blanks_among(keys)
    sizes: dict[str, int] = {}
    spellings: dict[str, tuple[int, str]] = {}
    for key, text, count in zip(keys, texts, cells.counts(loops).tolist(), strict=True):
        if key in sizes:
            sizes[key] += count
            spellings[key] = min(spellings[key], (-count, text))
        elif key not in blanks and (count or ordered):
            sizes[key], spellings[key] = count, (-count, text)
    place = {key: index for index, key in enumerate(sizes if ordered else sorted(sizes))}
    return {spellings[key][1]: sizes[key] for key in place}, [place.get(key, -1) for key in keys]


def _blanks_among(keys: list[str]) -> frozenset[str]:
    """Among two-letter codes, NA is Namibia, North America or sodium."""
    if "na" not in keys:
        return BLANKS
    others = set(keys) - BLANKS
    is_a_code = max(map(len, others), default=0) == 2 and len(others) > 1
    return BLANKS - {"na"} if is_a_code and all(map(str.isalpha, others)) else BLANKS


def encode(variables: Sequence[Variable], data: Any) -> NDArray[np.uint8]:
    """The codes of any rows, shaped (variables, rows)."""
    table = Table.of(data)
    codes = np.empty((len(variables), len(table.rows)), np.uint8)
    for variable, row in zip(variables, codes, strict=True):
        variable.encode(table, row)
    return codes
