"""Each row's residual under eight parents at once."""

import numpy as np

from .distinct import position
from .jit import allocating, routine
from .lanes import LANES, Array, full, lanes
from .logistic import clip, exp
from .models import Models
from .scratch import empty, zeros
from .table import CODES, PER_UNIT, Table, add_to_keys

BLOCK = 512  # rows, so that their odds stay in the fastest cache
EXTREME = 1e18  # factors stay finite and above 0, so that their products are numbers


@allocating
def fill_residuals(table: Table, parents: Models, out: Array, start: int, stop: int) -> None:
    """Write each row's outcome less its risk, in a range of blocks.

    The parents share most of their lines. Up to eight of those make a byte for each row, which
    looks up the factor by which they multiply its odds against the event. No row needs an exp.
    """
    lines, coefficients = _shared_lines(parents)
    shifts = empty(len(lines), np.int64)
    factors = lanes(_tabulate(table, lines, coefficients, shifts))
    block_keys = empty(BLOCK, np.uint8)
    base, result = exp(-lanes(coefficients)[len(lines)]), lanes(out)
    for first in range(start * BLOCK, min(stop * BLOCK, len(out)), BLOCK):
        keys = block_keys[: min(BLOCK, len(out) - first)]
        block, place = result[first:], 0
        for byte in range(len(factors)):
            for row in range(len(keys)):
                keys[row] = 0
            while place < len(lines) and shifts[place] >> 3 == byte:
                add_to_keys(table, lines[place], shifts[place] & 7, first, keys)
                place += 1
            for row in range(len(keys)):
                odds = (block[row] if byte else base) * factors[byte, keys[row]]
                if byte < len(factors) - 1:
                    block[row] = odds
                else:
                    outcome = 1.0 if first + row < table.n_events else 0.0
                    block[row] = outcome - 1.0 / (1.0 + odds)


@allocating
def _shared_lines(parents: Models) -> tuple[Array, Array]:
    """The parents' distinct lines, and each one's coefficient by lane, then the intercepts."""
    size = parents[0].length
    lines = empty(LANES * size, np.int64)
    coefficients = zeros((LANES * size + 1, LANES), np.float32)
    count = 0
    for lane in range(len(parents)):
        for j in range(size):
            place = position(lines, count, parents[lane].lines[j])
            lines[place] = parents[lane].lines[j]
            coefficients[place, lane] = parents[lane].coefficients[j]
            count = max(count, place + 1)
    for lane in range(len(parents)):
        coefficients[count, lane] = parents[lane].intercept
    return lines[:count], coefficients


@allocating
def _tabulate(table: Table, lines: Array, coefficients: Array, shifts: Array) -> Array:
    """Place the lines' bits in bytes, writing `shifts`. Returns the factor for each byte's keys."""
    used = 0
    for place in range(len(lines)):
        bits = int(table.lines[lines[place]].bits)
        shifts[place] = used if (used & 7) + bits <= 8 else (used | 7) + 1
        used = shifts[place] + bits
    factors = empty(((used + 7) >> 3, CODES, LANES), np.float32)
    for place in range(len(lines)):
        byte, shift = shifts[place] >> 3, shifts[place] & 7
        _extend(lanes(factors)[byte], shift, table, lines[place], lanes(coefficients)[place])
    return factors


@routine
def _extend(factors: Array, shift: int, table: Table, index: int, coefficient: Array) -> None:
    """Given the factors of all keys below the bit `shift`, add those with this line's bits."""
    line = table.lines[index]
    if shift == 0:
        factors[0] = full(1.0)
    for code in range((1 << int(line.bits)) - 1, -1, -1):
        value = table.units[line.unit, code] if line.kind == PER_UNIT else np.float32(code)
        factor = exp(-coefficient * value)
        for key in range(1 << shift):
            factors[(code << shift) + key] = clip(factors[key] * factor, 1 / EXTREME, EXTREME)
