"""The problem as the kernels see it."""

from typing import Any, NamedTuple

import numpy as np

from .jit import inline, routine
from .lanes import Array

CODES = 256  # values of one byte
THRESHOLD, LEVEL, PER_UNIT = range(3)

Record = Any


def record(**fields: Any) -> np.dtype[Any]:
    return np.dtype((np.record, np.dtype(list(fields.items()), align=True)))


VARIABLE = record(
    source=np.int32,  # its index in the problem
    column=np.int32,  # several variables may share a column, as bit fields
    shift=np.int32,
    bits=np.int32,
    n_codes=np.int32,
    first_line=np.int32,
    stop_line=np.int32,
    max_lines=np.int32,
    reversal=np.float32,  # the loss that is charged where the risk turns along it
    required=np.bool_,
)
LINE = record(
    variable=np.int32,
    kin=np.int32,  # the same for all thresholds of a variable, and else the line's own index
    unit=np.int32,  # a row of `Table.units`
    average=np.float32,
    reach=np.float32,  # the range of its values
    residual=np.float32,  # under the model without lines
    curvature=np.float32,
    kind=np.uint8,
    low=np.uint8,
    high=np.uint8,
    bits=np.uint8,  # in a key: one, or a whole code if it scores per unit
    min_points=np.int8,  # both bounds are 0 for a line that may not be used
    max_points=np.int8,
)


class Table(NamedTuple):
    """Rows with the event come first. Losses are sums over rows, not means."""

    codes: Array  # uint8 (columns, rows + padding of one word)
    weights: Array  # float64 (rows,)
    weighted: bool  # False if all weights are 1
    n_events: int  # rows, not weight
    n_required: int
    variables: Array  # VARIABLE, in order of column and shift
    starts: Array  # (columns + 1,) each column's first variable
    lines: Array  # LINE, numbered as in the problem
    units: Array  # float32 (per-unit lines, CODES) the value at each code, less the mean


@inline
def n_joint_codes(table: Table, column: int) -> int:
    top = table.variables[table.starts[column + 1] - 1]
    return int(top.n_codes) << int(top.shift)


@inline
def field_of(line: Record, variable: Record) -> tuple[int, int, int]:
    """The mask, low and high that test an indicator on its column, with no shift."""
    shift = int(variable.shift)
    return ((1 << int(variable.bits)) - 1) << shift, int(line.low) << shift, int(line.high) << shift


@routine
def add_to_keys(table: Table, index: int, shift: int, start: int, keys: Array) -> None:
    """Set the bits at `shift` in the keys of the rows from `start` to the line's test or code."""
    line = table.lines[index]
    variable = table.variables[line.variable]
    codes = table.codes[variable.column, start:]
    mask, low, high = field_of(line, variable)
    bit = keys.dtype.type(1 << int(shift))
    if line.kind == PER_UNIT:
        down = int(variable.shift) & 7
        for row in range(len(keys)):
            keys[row] |= np.uint8((codes[row] & mask) >> down) * bit
    else:
        first, last = np.uint8(low), np.uint8(high)
        for row in range(len(keys)):
            field = np.uint8(codes[row] & mask)
            keys[row] |= bit if (first <= field) & (field <= last) else keys.dtype.type(0)
