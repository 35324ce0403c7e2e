"""The loops of a fit, before and after the search. `twins` and `judge` have plain versions.

`solving.kernels` compiles this file as a tree of its own, so it imports nothing from the package.
"""

import math
from typing import Any

import numpy as np
from numba import njit
from numba.extending import register_jitable
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Codes = NDArray[np.uint8]
Ints = NDArray[np.int32]
_OPTIONS = {"error_model": "numpy", "no_cfunc_wrapper": True, "no_rewrites": True}
kernel = njit(cache=True, nogil=True, **_OPTIONS)
routine = register_jitable(**_OPTIONS)  # called only from kernels

FEW_CUTS = 10  # up to here, comparing with every cut beats a search
SLICES_PER_CUT = 16
GLANCE = 32  # rows, which rule out most columns as flags
NEWTON_STEPS = 15
TEXT_BYTES = 32
MOST_TEXTS = 1024
_SLOT_BITS = 12
# The bytes of a word that belong to a text, by its length:
_MASKS = np.array([(1 << 8 * size) - 1 if size < 8 else -1 for size in range(TEXT_BYTES + 1)])


@routine
def _count_up_to(ascending: Floats, value: float) -> int:
    """How many entries are at most `value`. NaN, which sorts last, never is."""
    start, length = 0, len(ascending)
    while length > 1:
        half = length >> 1
        start += half if ascending[start + half - 1] <= value else 0
        length -= half
    return start + (1 if length and ascending[start] <= value else 0)


def sort_with_weights(values: Floats, weights: Floats) -> tuple[Floats, Floats]:
    """The values in order, and the running sum of their weights.

    An argsort takes up to 40 times as long as a sort. So each row's number rides in the last bits
    of its value, and only values that differ in nothing but those bits need a second look.
    """
    mask = (1 << len(values).bit_length()) - 1
    keys = np.empty(len(values), np.int64)
    _tag(values, values.view(np.int64), mask, keys)
    keys.sort()
    keys &= mask
    ascending, reach = np.empty((2, len(values)))
    if not _gather(keys, values, weights, ascending, reach):
        _gather(keys[ascending.argsort(kind="stable")], values, weights, ascending, reach)
    return ascending, reach


@kernel
def _tag(values: Floats, bits: NDArray[np.int64], mask: int, keys: NDArray[np.int64]) -> None:
    """Write integers that sort as the values do, NaN last, with the row's number under `mask`."""
    largest = (1 << 63) - 1
    for row in range(len(keys)):
        key = bits[row] ^ (bits[row] >> 63 & largest) if values[row] == values[row] else largest
        keys[row] = key & ~mask | row


@kernel
def _gather(
    order: NDArray[np.int64], values: Floats, weights: Floats, ascending: Floats, reach: Floats
) -> bool:
    """Write the values and the running weight in this order. Returns whether the values rise."""
    total, last, rises = 0.0, -np.inf, True
    for place in range(len(order)):
        row = np.uintp(order[place])
        total += weights[row]
        rises &= not values[row] < last
        last = values[row]
        ascending[place], reach[place] = last, total
    return rises


@kernel
def find_cuts(
    ascending: Floats, reach: Floats, n_thresholds: int, every_cut_up_to: int, gaps: Floats
) -> tuple[int, int, int]:
    """Cut a sorted column at its lower quantiles, or everywhere if it has few distinct values.

    `reach` is the running sum of the rows' weights, or empty. Writes each cut into `gaps[0]` and
    the next larger value into `gaps[1]`. Returns the counts of cuts, values and distinct values.
    """
    present = _count_up_to(ascending, np.inf)
    distinct = min(present, 1)
    for row in range(present - 1):
        distinct += ascending[row] != ascending[row + 1]
    n_cuts = passed = 0
    for step in range(1, (distinct if distinct <= every_cut_up_to else n_thresholds + 1)):
        row = passed
        if distinct > every_cut_up_to:
            total = reach[present - 1] if len(reach) else present
            row = int(step / (n_thresholds + 1) * (total - 1))
            if len(reach):
                row = _count_up_to(reach, row)
        if row < passed:
            continue
        passed = _count_up_to(ascending, ascending[row])
        if passed == present:
            break
        gaps[0, n_cuts], gaps[1, n_cuts] = ascending[row], ascending[passed]
        n_cuts += 1
    return n_cuts, present, distinct


@kernel
def encode(values: Floats, cuts: Floats, missing: int, codes: Codes) -> None:
    """Write into `codes` how many cuts lie below each value, or `missing` for NaN."""
    padded = np.empty(256)
    for place in range(256):
        padded[place] = cuts[place] if place < len(cuts) else np.inf
    if len(cuts) <= FEW_CUTS:
        for row in range(len(values)):
            below = 0
            for place in range(FEW_CUTS):
                below += values[row] > padded[place]
            codes[row] = below if values[row] == values[row] else missing
        return
    # Equal slices of the cuts' range tell where to start counting, which leaves a step or none.
    slices = min(len(values), SLICES_PER_CUT * len(cuts))
    scale = slices / (cuts[-1] / 2 - cuts[0] / 2 + 1e-300)
    passed = np.zeros(slices + 2, np.uint8)
    for cut in cuts:
        passed[_slice_of(cut, cuts[0], scale, slices) + 1] += 1
    for place in range(slices):
        passed[place + 1] += passed[place]
    for row in range(len(values)):
        value = values[row]
        if value != value:
            codes[row] = missing
            continue
        code = np.uintp(passed[np.uintp(_slice_of(value, cuts[0], scale, slices))])
        code += np.uintp(value > padded[code])
        while value > padded[code]:
            code += np.uintp(1)
        codes[row] = code


@routine
def _slice_of(value: float, first: float, scale: float, slices: int) -> int:
    return int(min(max((value / 2 - first / 2) * scale, 0.0), slices))  # halves cannot overflow


@kernel
def encode_flag(values: Floats, codes: Codes) -> bool:
    """Whether the values are 0 and 1, both and nothing else. If so, they are now the codes."""
    for row in range(min(len(values), GLANCE)):
        if values[row] != 0 and values[row] != 1:
            return False
    zeros = ones = 0
    for row in range(len(values)):
        codes[row] = is_one = values[row] == 1
        zeros, ones = zeros + (values[row] == 0), ones + is_one
    return 0 < ones < len(values) == zeros + ones


@kernel
def count_values(indices: NDArray[Any], counts: NDArray[np.intp]) -> None:
    """Add each row to `counts[index + 1]`, so that missing cells come first."""
    for row in range(len(indices)):
        counts[np.uintp(indices[row] + 1)] += 1


@kernel
def recode(indices: NDArray[Any], lookup: Codes, codes: Codes) -> None:
    """Write `lookup[index + 1]` into `codes`."""
    for row in range(len(indices)):
        codes[row] = lookup[np.uintp(indices[row] + 1)]


@kernel
def number_texts(
    words: NDArray[np.int64], offsets: NDArray[Any], indices: Ints, found: NDArray[np.int64]
) -> int:
    """Number the distinct texts of a column, or return -1 if they are too long or too many.

    A row's text lies between two `offsets`, and `words[i]` is the eight bytes from offset i on.
    Writes each row's number into `indices`, and each text's (start, length, rows) into `found`.
    """
    slots = np.full(1 << _SLOT_BITS, -1, np.int16)
    known = np.empty((MOST_TEXTS, 4), np.int64)
    count = 0
    for row in range(len(indices)):
        start, length = offsets[row], offsets[row + 1] - offsets[row]
        if length > TEXT_BYTES:
            return -1
        mask, c, d = _MASKS[np.uintp(length)], 0, 0
        if start < len(words):  # two or four words, which may overlap, cover the text
            a = words[np.uintp(start)] & mask
            b = words[np.uintp(start + max(length - 8, 0))] & mask
            if length > 16:
                c, d = words[np.uintp(start + 8)], words[np.uintp(start + length - 16)]
        else:  # within the column's last word
            a = b = words[-1] >> 8 * min(start + 1 - len(words), 7) & mask
        mixed = a * 0x2545F4914F6CDD1D + (b + 3 * c + 7 * d + length) * 0x5851F42D4C957F2D
        slot = mixed >> (64 - _SLOT_BITS)
        while True:
            slot = (slot + 1) & (len(slots) - 1)
            index = slots[slot]
            if index < 0:
                if count == MOST_TEXTS:
                    return -1
                slots[slot] = index = count
                known[count, 0], known[count, 1], known[count, 2] = a, b, c
                known[count, 3] = d
                found[count, 0], found[count, 1], found[count, 2] = start, length, 0
                count += 1
            at = np.uintp(index)
            differs = known[at, 0] ^ a | known[at, 1] ^ b | known[at, 2] ^ c | known[at, 3] ^ d
            if not differs and found[at, 1] == length:
                break
        indices[row] = index
        found[at, 2] += 1
    return count


@kernel
def tally(codes: Codes, labels: Codes, weights: Floats, sums: Floats) -> None:
    """Add each row's weight (1 if `weights` is empty) to `sums[variable, code, label]`."""
    width = sums.shape[1]
    for variable in range(len(codes)):
        # Four sums take turns, since an add to the same place must wait for the one before.
        column, parts = codes[variable], np.zeros(8 * width)
        for row in range(len(column)):
            place = np.uintp(8 * int(column[row]) + 4 * int(labels[row]) + (row & 3))
            parts[place] += weights[row] if len(weights) else 1.0
        for part in range(8 * width):
            sums[variable, part >> 3, part >> 2 & 1] += parts[part]


@kernel
def offer_lines(
    sums: Floats, layout: Ints, support: Floats, overwhelming: float, lines: Ints
) -> int:
    """Write each line worth offering into `lines`, as a column (variable, low, high); count them.

    A row of `layout` is a variable's (bands or levels, codes, is ordered, has missing values). A
    line needs its variable's `support` on each side, or a likelihood-ratio statistic as large as
    `overwhelming`.
    """
    count = 0
    for variable in range(len(sums)):
        n_values, n_codes = layout[variable, 0], layout[variable, 1]
        n_thresholds = n_values * layout[variable, 2]
        first_missing = n_codes - layout[variable, 3]
        rows, events, filled, last_value = _summary(sums[variable], n_values)
        inside, events_inside = 0.0, 0.0
        for code in range(n_codes):
            size = sums[variable, code, 0] + sums[variable, code, 1]
            if code >= n_thresholds:
                inside, events_inside = 0.0, 0.0
            inside += size
            events_inside += sums[variable, code, 1]
            if size == 0 or filled == 1 or n_values <= code < first_missing:
                continue
            if code == last_value if code < n_thresholds else filled == 2 and code == 0:
                continue  # the complement of another line
            if min(inside, rows - inside) < support[variable] * (1 - 1e-9):
                outside = _log_likelihood(events - events_inside, rows - inside)
                split = _log_likelihood(events_inside, inside) + outside
                if 2 * (split - _log_likelihood(events, rows)) < overwhelming:
                    continue
            lines[0, count], lines[2, count] = variable, code
            lines[1, count] = 0 if code < n_thresholds else code
            count += 1
    return count


@routine
def _summary(sums: Floats, n_values: int) -> tuple[float, float, int, int]:
    """A variable's rows, its events, how many codes have rows, and the last value that has."""
    rows, events, filled, last_value = 0.0, 0.0, 0, 0
    for code in range(len(sums)):
        if sums[code, 0] + sums[code, 1] > 0:
            rows += sums[code, 0] + sums[code, 1]
            events += sums[code, 1]
            filled += 1
            if code < n_values:
                last_value = code
    return rows, events, filled, last_value


@routine
def _log_likelihood(events: float, rows: float) -> float:
    others = rows - events
    if events <= 0 or others <= 0:
        return 0.0
    return events * math.log(events / rows) + others * math.log(others / rows)


@kernel
def share_apart(sums: Floats) -> float:
    """The share of either outcome that no row of the other matches in one variable's codes."""
    rows, events, _, _ = _summary(sums, len(sums))
    apart = 0.0
    for code in range(len(sums)):
        apart += abs(sums[code, 1] / events - sums[code, 0] / (rows - events))
    return apart / 2


@kernel
def count_totals(
    codes: Codes, labels: Codes, weights: Floats, lines: NDArray[np.int64], found: Floats
) -> int:
    """Write the totals that occur, their events and their other rows into `found`; count them.

    A row of `lines` is (variable, low, high, points). The totals must span at most a byte.
    """
    totals, lowest = np.zeros((1, len(labels)), np.uint8), 0
    for line in range(len(lines)):
        column, points = codes[lines[line, 0]], lines[line, 3]
        low, high = np.uint8(lines[line, 1]), np.uint8(lines[line, 2])
        inside, outside = np.uint8(max(points, 0)), np.uint8(max(-points, 0))
        lowest -= int(outside)
        for row in range(len(column)):
            totals[0, row] += inside if (low <= column[row]) & (column[row] <= high) else outside
    sums, count = np.zeros((1, found.shape[1], 2)), 0
    tally(totals, labels, weights, sums)
    for total in range(found.shape[1]):
        others, events = sums[0, total, 0], sums[0, total, 1]
        found[0, count], found[1, count], found[2, count] = lowest + total, events, others
        count += others + events > 0
    return count


@kernel
def calibrate(totals: Floats, events: Floats, others: Floats) -> tuple[float, float, float, float]:
    """The scale, intercept, mean loss and AUC, by plain Newton steps from the flat fit.

    The scale is 0 unless they converge quickly, as they do not on totals that separate outcomes.
    """
    n_events = n_others = pairs = centre = 0.0
    for at in range(len(totals)):
        pairs += events[at] * (n_others + others[at] / 2)
        n_events, n_others = n_events + events[at], n_others + others[at]
        centre += totals[at] * (events[at] + others[at])
    weight = n_events + n_others
    centre /= weight
    scale, level = 0.0, math.log(n_events / n_others)
    for _ in range(NEWTON_STEPS):
        loss = pull = slope_pull = mass = moment = inertia = 0.0
        for at in range(len(totals)):
            offset, size = totals[at] - centre, (events[at] + others[at]) / weight
            odds = scale * offset + level
            small = math.exp(-abs(odds))
            loss += size * (max(odds, 0.0) + math.log1p(small)) - events[at] / weight * odds
            residual = events[at] / weight - size * (1.0 if odds > 0 else small) / (1 + small)
            curvature = size * small / (1 + small) ** 2
            pull, slope_pull = pull + residual, slope_pull + residual * offset
            mass, moment = mass + curvature, moment + curvature * offset
            inertia += curvature * offset * offset
        determinant = mass * inertia - moment * moment
        if not determinant > 0:
            break
        scale_step = (mass * slope_pull - moment * pull) / determinant
        level_step = (inertia * pull - moment * slope_pull) / determinant
        if abs(scale_step) + abs(level_step) < 1e-10:
            return scale, level - scale * centre, loss, pairs / (n_events * n_others)
        scale, level = scale + scale_step, level + level_step
    return 0.0, 0.0, 0.0, 0.0
