"""Finding equal keys by hashing."""

import numpy as np

from .jit import allocating, inline
from .lanes import Array
from .scratch import empty, zeros


@inline
def scramble(number: int) -> int:
    """A hash of 56 bits, so that sums of hashes do not overflow."""
    mixed = ((int(number) + 1) * 0x2545F4914F6CDD1D) & 0x7FFFFFFFFFFFFFFF
    mixed = ((mixed ^ (mixed >> 31)) * 0x5851F42D4C957F2D) & 0x7FFFFFFFFFFFFFFF
    return mixed >> 7


def new_memory(size: int = 2048) -> Array:
    """Keys, each at the place that its low bits name. One that is evicted is merely tried again."""
    return np.zeros(size, np.int64)


@inline
def recalls(memory: Array, key: int) -> bool:
    return memory[key & (len(memory) - 1)] == key + 1


@inline
def remember(memory: Array, key: int) -> None:
    memory[key & (len(memory) - 1)] = key + 1


@inline
def position(values: Array, count: int, wanted: int) -> int:
    """Where `wanted` is among the first `count` values, or else `count`."""
    for place in range(count):
        if values[place] == wanted:
            return place
    return count


@allocating
def number_distinct(keys: Array) -> tuple[Array, Array]:
    """Number the distinct keys in order of first sight: each key's number, and where each came."""
    size = 16
    while size < 2 * len(keys):
        size *= 2
    slots = zeros(size, np.int32)  # a number plus 1, or 0 if free
    numbers, firsts = empty(len(keys), np.int64), empty(len(keys), np.int64)
    count = 0
    for place in range(len(keys)):
        key = keys[place]
        slot = scramble(key) & (size - 1)
        while slots[slot] and keys[firsts[slots[slot] - 1]] != key:
            slot = (slot + 1) & (size - 1)
        if not slots[slot]:
            firsts[count] = place
            count += 1
            slots[slot] = count
        numbers[place] = slots[slot] - 1
    return numbers, firsts[:count]
