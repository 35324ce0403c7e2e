"""Which columns may go on a card. Identifiers and dates predict only the past, so they stay off."""

import re
from collections.abc import Collection
from functools import lru_cache
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from autoresearch.riskscore.binning import merged_levels
from autoresearch.riskscore.cells import Kind
from autoresearch.riskscore.columns import Table
from autoresearch.riskscore.limits import MAX_LEVELS
from autoresearch.support.errors import UserError

if TYPE_CHECKING:
    import pandas as pd

IDENTIFIER, DATE = "an identifier", "a date"

_FEW_CODES = 30  # an `admission_type_id` has no more, and is a fair predictor
_LONG_RUN = 100  # rows: fewer distinct whole numbers in a row may well be ages
_GLANCE = 24  # rows
_START, _END = r"(?:(?<![a-zA-Z])|(?<=[a-z])(?=[A-Z]))", r"(?![a-z])"
_THINGS = "visit|patient|record|case|encounter|account|subject|row|serial|customer|order|admission"
# These also start the names of measurements, such as `pt_num_meds`, so they count only at the end.
_LAST_THINGS = "pat|pt|subj|person|participant|member|study|hospital|nhs|chart|episode|stay|sample"
_NUMBERED = "[ _.-]?(id|no|nr|nbr|num|number|key|#)"
_spells_an_identifier = re.compile(
    rf"{_START}(?i:id|uu?id|guid|mrn|ssn|csn|identifier|rownames?){_END}(?<![A-Z]{{2}}(?=[A-Z]))"
    rf"|(?i:({_THINGS}){_NUMBERED}){_END}"
    rf"|(?i:({_LAST_THINGS}){_NUMBERED}\.?$)"
    r"|(?i:^(index|unnamed: \d+|patient|subject|participant|person)$)"
).search
_names_a_date = re.compile(rf"{_START}(?i:date(time)?|timestamp|dob){_END}").search
_names_a_moment = re.compile(rf"{_START}(?i:time|at){_END}").search
# Not a year of birth, which stands for an age.
_names_a_year = re.compile(rf"(?i)(({_THINGS}|calendar|discharge)[ _.-]?)?(year|yr)").fullmatch
_may_name_one = re.compile(rf"id|mrn|[cs]sn|index|name|{_THINGS}|{_LAST_THINGS}").search


class Screened(NamedTuple):
    kinds: dict[str, Kind]  # of the columns that may be used
    left_out: dict[str, str]  # what each of the others looks like


def screen(
    table: Table,
    allow: Collection[str] = (),
    categorical: Collection[str] = (),
    skip: Collection[str] = (),
) -> Screened:
    found = Screened({}, {})
    for name in table.names:
        if name in skip:
            continue
        kind = table.kind(name)
        if name in categorical and kind != "ordered":
            kind = "category"
        if name not in allow and (reason := _objection(table, name, kind)):
            found.left_out[name] = reason
            continue
        if kind in ("category", "ordered") and len(table.cells(name).values) > MAX_LEVELS:
            raise UserError(
                f"Column {name!r} has {len(table.cells(name).values):,} levels, and the limit is "
                f"{MAX_LEVELS:,}. Group its levels, or forbid it."
            )
        found.kinds[name] = kind
    return found


def clean_columns(
    data: Any, allow: Collection[str] = (), categorical: Collection[str] = ()
) -> tuple["pd.DataFrame", dict[str, str]]:
    """The usable columns as a card reads them, for other models; and those left out."""
    import pandas as pd

    table = Table.of(data)
    kinds, left_out = screen(table, set(map(table.find, allow)), set(map(table.find, categorical)))
    columns = {}
    for name, kind in kinds.items():
        if kind in ("category", "ordered"):
            levels, codes = merged_levels(table.cells(name), kind == "ordered")
            spread = table.cells(name).spread(codes, -1)
            columns[name] = pd.Categorical.from_codes(spread, list(levels), kind == "ordered")
        else:
            columns[name] = table.measure(name, kind)
            table.refuse_infinity(name, columns[name])
    return pd.DataFrame(columns, index=table.rows), left_out


@lru_cache(maxsize=4096)  # folds and grid searches screen the same names again and again
def _names_an_identifier(name: str) -> bool:
    return bool(_may_name_one(name.lower()) and _spells_an_identifier(name))


def _objection(table: Table, name: str, kind: Kind) -> str | None:
    if kind == "date":
        return DATE
    rows = len(table.rows)
    if _names_an_identifier(name):
        distinct = len(table.cells(name).values)
        if distinct > min(_FEW_CODES, max(2, rows / 2)):
            return IDENTIFIER
    if kind == "category":
        cells = table.cells(name)
        is_unique = len(cells.values) > max(_FEW_CODES, 0.9 * rows)
        return IDENTIFIER if is_unique and np.count_nonzero(cells.counts()) > 0.9 * rows else None
    if kind != "number":
        return None
    values = table.arrays[name]
    if not isinstance(values, np.ndarray) or values.dtype.kind not in "fiu":
        values = table.numbers(name)
    # A glance at the first rows clears nearly every column.
    first = values.item(0)
    if not first < 1900 and _are_dates(values, name):
        return DATE
    if rows <= _LONG_RUN or len(table.names) == 1:  # a lone column was surely meant
        return None
    second, third = values.item(1), values.item(2)
    if first % 1 or first in (second, third) or second == third:
        return None
    is_odd = len(set(values[:_GLANCE].tolist())) == _GLANCE
    return IDENTIFIER if is_odd and _are_serial_numbers(values) else None


def _are_dates(values: Any, name: str) -> bool:
    """Years, spreadsheet serial days, seconds since 1970, or digits that spell YYYYMMDD."""
    if values.item(0) < 10_000:
        return bool(_names_a_year(name))
    least, most = np.fmin.reduce(values), np.fmax.reduce(values)
    if _names_a_year(name) and 1900 <= least <= 2100:
        return True
    if (_names_a_date(name) and least >= 10_000) or (_names_a_moment(name) and least >= 3e8):
        return True
    if not 1900_01_01 <= least <= most <= 2100_12_31:
        return False
    return not ((values % 100 > 31) | (values // 100 % 100 > 12) | (values % 1 > 0)).any()


def _are_serial_numbers(values: Any) -> bool:
    """Whole numbers, all different, that leave few gaps or follow the order of the rows."""
    is_dense = float(values.max()) - float(values.min()) < 4 * len(values)
    is_in_order = (values[1:] > values[:-1]).all() or (values[1:] < values[:-1]).all()
    if not (is_dense or is_in_order) or (values % 1).any():
        return False
    return bool(np.diff(np.sort(values)).all())
