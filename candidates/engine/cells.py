"""Counting the rows in each combination of a model's lines. All fits then run on these cells."""

from typing import NamedTuple

import numpy as np

from .distinct import number_distinct, position
from .jit import allocating, inline, routine
from .lanes import LANES, WORD, Array, floats, full, lanes, matches, maximum, popcount
from .models import Models
from .scratch import empty, zeros
from .table import PER_UNIT, Record, Table, add_to_keys, field_of

UNROLL = 4  # cells come in multiples of this
MAX_BITSET_LINES = 8  # the work with bitsets doubles with each line, and by rows it does not
MAX_DIRECT_BITS = 14  # wider keys are hashed
WORDS = 32  # of each bitset at a time, so that all of them stay in the fastest cache
LOWEST_BIT = np.array([(n & -n).bit_length() - 1 for n in range(2 << MAX_BITSET_LINES)])


class Cells(NamedTuple):
    """The cells of eight models, one in each lane. Empty cells fill up the shorter lanes."""

    design: Array  # (cells, 1 + size, LANES) a 1 for the intercept, then each line's value
    counts: Array  # (cells or more, 2, LANES) the weight of the rows without and with the event


class _Tally(NamedTuple):
    """The cells of one set of lines."""

    keys: Array  # (cells,)
    counts: Array  # (cells, 2)


class _Found(NamedTuple):
    """The cells of each lane so far. A key holds line j's value at `shifts[j]`."""

    keys: Array  # (room, LANES)
    counts: Array  # (room, 2, LANES)
    filled: Array  # (LANES,)
    shifts: Array  # (size, LANES)


@allocating
def count_cells(table: Table, models: Models) -> Cells:
    """The cells of up to eight models."""
    size = int(models[0].length)
    shifts, masks = zeros((size, LANES), np.int64), zeros((size, LANES), np.int64)
    widest = 0
    for lane in range(len(models)):
        bits = 0
        for j in range(size):
            line = table.lines[models[lane].lines[j]]
            shifts[j, lane], masks[j, lane] = j, (1 << int(line.bits)) - 1
            bits += int(line.bits) + int(line.kind == PER_UNIT)
        widest = max(widest, bits)
    per_unit = widest > size

    room = min(1 << min(widest, 40), len(table.weights)) + UNROLL
    keys, counts = empty((room, LANES), np.int64), empty((room, 2, LANES), np.float32)
    found = _Found(keys, counts, zeros(LANES, np.int64), shifts)
    if table.weighted or per_unit or size > MAX_BITSET_LINES:
        _count_by_rows(table, models, found)
    else:
        _count_by_bitsets(table, models, found)

    design = empty((_pad(found), 1 + size, LANES), np.float32)
    _decode(lanes(keys), lanes(shifts), lanes(masks), lanes(design))
    for lane in range(len(models) if per_unit else 0):
        for j in range(size):
            line = table.lines[models[lane].lines[j]]
            for cell in range(len(design) if line.kind == PER_UNIT else 0):
                design[cell, 1 + j, lane] = table.units[line.unit, int(design[cell, 1 + j, lane])]
    return Cells(design, counts)


@routine
def _pad(found: _Found) -> int:
    """Fill up the shorter lanes with empty cells, and return the length that all then have."""
    most = 1
    for lane in range(LANES):
        most = max(most, found.filled[lane])
    most = (most + UNROLL - 1) // UNROLL * UNROLL
    for lane in range(LANES):
        # Repeating a real cell keeps the range of the totals as it is.
        key = found.keys[0, lane] if found.filled[lane] else 0
        for cell in range(found.filled[lane], most):
            _put(found, lane, cell, key, 0.0, 0.0)
    return most


@inline
def _put(found: _Found, lane: int, cell: int, key: int, others: float, events: float) -> None:
    found.keys[cell, lane] = key
    found.counts[cell, 0, lane], found.counts[cell, 1, lane] = others, events


@routine
def _decode(keys: Array, shifts: Array, masks: Array, design: Array) -> None:
    for cell in range(len(design)):
        design[cell, 0] = full(1.0)
        for j in range(len(shifts)):
            design[cell, 1 + j] = floats((keys[cell] >> shifts[j]) & masks[j])


@allocating
def _count_by_bitsets(table: Table, models: Models, found: _Found) -> None:
    """Count the rows that meet each subset of the lines; inclusion and exclusion does the rest."""
    size = len(found.shifts)
    counts = zeros((1 << size, 2, LANES), np.float32)
    bitsets = empty((2 * size + 1, WORDS, LANES), np.int64)  # unused lanes may hold anything
    for outcome in range(2):
        start, stop = (0, table.n_events) if outcome else (table.n_events, len(table.weights))
        for first in range(start, stop, WORDS * WORD):
            n_rows = min(stop - first, WORDS * WORD)
            _fill_bitsets(table, models, first, n_rows, bitsets)
            _count_subsets(lanes(bitsets), n_rows, outcome, lanes(counts))
    exact = lanes(counts)
    for j in range(size):
        for pair in range(1 << size >> 1):
            cell = pair + (pair >> j << j)  # with a 0 inserted at bit j
            for outcome in range(2):
                without = exact[cell, outcome] - exact[cell + (1 << j), outcome]
                exact[cell, outcome] = maximum(without, 0.0)
    for lane in range(len(models)):
        filled = 0
        for key in range(1 << size):
            others, events = counts[key, 0, lane], counts[key, 1, lane]
            _put(found, lane, filled, key, others, events)
            filled += int(others + events > 0)
        found.filled[lane] = filled


@routine
def _fill_bitsets(table: Table, models: Models, first: int, n_rows: int, bitsets: Array) -> None:
    """Build `bitsets[j]` for each line j, and in the last the rows that exist."""
    n_words = (n_rows + WORD - 1) // WORD
    for word in range(n_words):
        left = n_rows - word * WORD
        lanes(bitsets)[len(bitsets) - 1, word] = full(-1 if left >= WORD else ~(-1 << left))
    for j in range(len(bitsets) // 2):
        for lane in range(len(models)):
            if lane and models[lane].lines[j] == models[lane - 1].lines[j]:
                for word in range(n_words):
                    bitsets[j, word, lane] = bitsets[j, word, lane - 1]
                continue
            line = table.lines[models[lane].lines[j]]
            variable = table.variables[line.variable]
            codes = table.codes[variable.column]
            mask, low, high = field_of(line, variable)
            for word in range(n_words):
                bitsets[j, word, lane] = matches(codes, first + word * WORD, mask, low, high)


@routine
def _count_subsets(bitsets: Array, n_rows: int, outcome: int, counts: Array) -> None:
    """Add to `counts[subset]` the rows in all of its lines.

    A subset is its lowest line and an earlier subset. Its rows are kept in `bitsets[size + that
    line]`, where they last for as long as later subsets need them.
    """
    size = len(bitsets) // 2
    counts[0, outcome] += n_rows
    for subset in range(1, 1 << size):
        lowest, second = LOWEST_BIT[subset], LOWEST_BIT[subset & (subset - 1) | 1 << size]
        line, rest, both = bitsets[lowest], bitsets[size + second], bitsets[size + lowest]
        total = full(0)
        for word in range((n_rows + WORD - 1) // WORD):
            rows = line[word] & rest[word]
            both[word] = rows
            total += popcount(rows)
        counts[subset, outcome] += floats(total)


@allocating
def _count_by_rows(table: Table, models: Models, found: _Found) -> None:
    """Add each row's weight to its cell. Similar models share one pass, over all their lines."""
    max_bits = 8
    while max_bits < MAX_DIRECT_BITS and 4 << max_bits < len(table.weights):
        max_bits += 1
    lines, places = empty(2 * WORD, np.int64), zeros(2 * WORD + 1, np.int64)
    waiting = (1 << len(models)) - 1  # a bit for each lane
    while waiting:
        count = sharing = 0
        for lane in range(len(models)):
            if waiting >> lane & 1:
                extended = _unite(table, models[lane], lines, places, count)
                if not sharing or places[extended] <= max_bits:
                    count, sharing = extended, sharing | 1 << lane
        tally = _tally(table, lines[:count], places)
        for lane in range(len(models)):
            if sharing >> lane & 1:
                own_bits = 0
                for j in range(len(found.shifts)):
                    place = position(lines, count, models[lane].lines[j])
                    found.shifts[j, lane] = places[place]
                    own_bits |= (1 << int(places[place + 1])) - (1 << int(places[place]))
                _project(tally, own_bits, own_bits + 1 == 1 << int(places[count]), found, lane)
        waiting ^= sharing


@routine
def _unite(table: Table, model: Record, lines: Array, places: Array, count: int) -> int:
    """Append the new lines to the first `count`. Line i takes the bits from `places[i]` on."""
    for j in range(model.length):
        if position(lines, count, model.lines[j]) == count:
            lines[count] = model.lines[j]
            places[count + 1] = places[count] + table.lines[model.lines[j]].bits
            count += 1
    return count


@allocating
def _tally(table: Table, lines: Array, places: Array) -> _Tally:
    """The cells of these lines that hold any row."""
    n_rows, bits = len(table.weights), int(places[len(lines)])
    if bits > MAX_DIRECT_BITS or (bits > 8 and 1 << bits > 16 * n_rows):
        wide = zeros(n_rows, np.int64)
        for place in range(len(lines)):
            add_to_keys(table, lines[place], places[place], 0, wide)
        numbers, keys = number_distinct(wide)
        for cell in range(len(keys)):
            keys[cell] = wide[keys[cell]]
        counts = zeros((len(keys), 2), np.float64)
        _scatter(table, numbers, counts)
        return _Tally(keys, counts)

    narrow = zeros(n_rows, np.uint16)
    for place in range(len(lines)):
        add_to_keys(table, lines[place], places[place], 0, narrow)
    keys, counts = empty(1 << bits, np.int64), zeros((1 << bits, 2), np.float64)
    _scatter(table, narrow, counts)
    count = 0
    for key in range(len(keys)):
        others, events = counts[key, 0], counts[key, 1]
        keys[count], counts[count, 0], counts[count, 1] = key, others, events
        count += int(others + events > 0)
    return _Tally(keys[:count], counts)


@routine
def _scatter(table: Table, cells: Array, counts: Array) -> None:
    for row in range(len(cells)):
        counts[cells[row], int(row < table.n_events)] += table.weights[row]


@allocating
def _project(tally: _Tally, own_bits: int, has_all: bool, found: _Found, lane: int) -> None:
    """Give a lane its cells, by merging those of the tally that agree in its own bits."""
    numbers = zeros(0 if has_all else own_bits + 1, np.uint16)  # each key's cell plus 1
    count = 0
    for cell in range(len(tally.keys)):
        key = tally.keys[cell] & own_bits
        _put(found, lane, count, key, 0.0, 0.0)
        if has_all:
            number = count = count + 1
        else:
            new = int(numbers[key] == 0)
            count += new
            number = int(numbers[key]) + new * count
            numbers[key] = number
        found.counts[number - 1, 0, lane] += tally.counts[cell, 0]
        found.counts[number - 1, 1, lane] += tally.counts[cell, 1]
    found.filled[lane] = count
