"""Shrinking the table that every pass reads: small variables share a byte, equal rows merge."""

from typing import NamedTuple

import numpy as np

from .distinct import number_distinct, scramble
from .jit import allocating, routine
from .lanes import WORD, Array
from .scratch import empty, zeros

ROWS_PER_CODE = 8  # with fewer, unpacking a shared column's histogram costs more than sharing saves
PROBE = 8  # duplicates are first looked for in one row of this many
WORTH_MERGING = 0.6  # the share of rows that may remain, since weighted rows are slower to count


class Rows(NamedTuple):
    codes: Array  # uint8 (columns, rows + WORD)
    labels: Array
    weights: Array


@routine
def assign_columns(variables: Array, n_rows: int, starts: Array) -> int:
    """Give each variable its column and shift, fill `starts`, and return the number of columns."""
    n_columns, used = 0, 8
    for index in range(len(variables)):
        variable = variables[index]
        bits = used + int(variable.bits)
        if bits > 8 or ROWS_PER_CODE << bits > n_rows:
            starts[n_columns] = index
            n_columns, used = n_columns + 1, 0
        variable.column, variable.shift = n_columns - 1, used
        used += int(variable.bits)
    starts[n_columns] = len(variables)
    return n_columns


@allocating
def pack(codes: Array, variables: Array, n_columns: int) -> Array:
    packed = zeros((n_columns, codes.shape[1] + WORD), np.uint8)
    for index in range(len(variables)):
        variable = variables[index]
        source, target = codes[variable.source], packed[variable.column]
        factor = np.uint8(1 << int(variable.shift))
        for row in range(len(source)):
            target[row] |= source[row] * factor
    return packed


@allocating
def _number_rows(rows: Rows, count: int) -> tuple[Array, Array]:
    """Number the distinct rows among the first `count`."""
    keys = empty(count, np.int64)
    for row in range(count):
        keys[row] = rows.labels[row]
    for column in range(len(rows.codes)):
        codes, shift = rows.codes[column], 1 + 8 * (column % 7)
        for row in range(count):
            keys[row] ^= int(codes[row]) << shift
        if column % 7 == 6:  # the key is full: a hash of it takes in the next seven columns
            for row in range(count):
                keys[row] = scramble(keys[row])
    return number_distinct(keys)


@allocating
def merge_rows(rows: Rows) -> Rows:
    """Equal rows as one with their summed weight, if that removes enough of them."""
    n_rows = len(rows.labels)
    if len(_number_rows(rows, n_rows // PROBE)[1]) >= 0.9 * (n_rows // PROBE):
        return rows
    numbers, firsts = _number_rows(rows, n_rows)
    if len(firsts) > WORTH_MERGING * n_rows:
        return rows
    codes = zeros((len(rows.codes), len(firsts) + WORD), np.uint8)
    merged = Rows(codes, empty(len(firsts), np.uint8), zeros(len(firsts), np.float64))
    for row in range(n_rows):
        merged.weights[numbers[row]] += rows.weights[row]
    _gather(rows.labels, firsts, merged.labels)
    for column in range(len(codes)):
        _gather(rows.codes[column], firsts, codes[column])
    return merged


@routine
def _gather(source: Array, places: Array, target: Array) -> None:
    for place in range(len(places)):
        target[place] = source[np.uint64(places[place])]


@allocating
def put_events_first(rows: Rows) -> int:
    """Exchange the misplaced rows' codes and weights, and return the number of events."""
    labels, n_events, count = rows.labels, 0, 0
    for row in range(len(labels)):
        n_events += int(labels[row])
    misplaced = empty(len(labels) + 1, np.int64)
    for row in range(len(labels)):
        misplaced[count] = row  # writing always spares a branch that cannot be predicted
        count += int(labels[row]) ^ int(row < n_events)
    _exchange(rows.weights, misplaced[:count])
    for column in range(len(rows.codes)):
        _exchange(rows.codes[column], misplaced[:count])
    return n_events


@routine
def _exchange(values: Array, places: Array) -> None:
    """Swap the values at the first half of these places with those at the second."""
    second_half = places[len(places) // 2 :]
    for pair in range(len(second_half)):
        one, other = np.uint64(places[pair]), np.uint64(second_half[pair])
        values[one], values[other] = values[other], values[one]
