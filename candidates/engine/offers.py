"""Choosing the children that promise most, among those that the constraints allow."""

from typing import NamedTuple

import numpy as np

from .distinct import position, recalls, remember, scramble
from .jit import allocating, inline, routine
from .lanes import LANES, Array, any_lane, full, lanes, maximum, where
from .models import Models, append, has_line, key_of, kin_hash, kin_key_of, may_add
from .scratch import empty, zeros
from .screen import Gains
from .table import Record, Table


class Wanted(NamedTuple):
    children: int
    families: int  # a parent offers its best threshold in each of this many runs of them
    diverse: bool  # only one child for each multiset of variables


class _Shortlist(NamedTuple):
    """The best offers so far, best first. Places that are still free have an infinite loss."""

    loss: Array
    parent: Array
    line: Array
    identity: Array  # of two offers with the same identity, only the better stays


class _Batch(NamedTuple):
    """Eight parents, the first of which is number `first`."""

    parents: Models
    first: int
    gains: Array  # (lines, LANES)
    keys: Array  # (2, LANES) each parent's hash, and its identity
    scratch: Array  # (4, LANES) each parent's LOSS and CORRECTION; a family's TOP gain and PICK


LOSS, CORRECTION, TOP, PICK = range(4)
LEAST_CORRECTION, MOST_CORRECTION = 0.3, 4.0


@allocating
def choose_children(
    table: Table,
    parents: Models,
    gains: Gains,
    least_promise: float,
    seen: Array,
    wanted: Wanted,
    children: Models,
) -> tuple[int, float]:
    """Write the unfitted children with the lowest estimated loss that are not in `seen`.

    Enters them there, and renews the promise of the variables that were screened. Returns their
    number, and the least that one of them gains, which is 0 if there is room for more.
    """
    numbers = zeros((3, len(children)), np.int64)
    best = _Shortlist(empty(len(children), np.float32), numbers[0], numbers[1], numbers[2])
    for place in range(len(children)):
        best.loss[place] = np.inf
    for first in range(0, len(parents), LANES):
        batch = _new_batch(table, parents, first, gains, wanted.diverse)
        _correct(table, batch, gains.promise, least_promise)
        scratch, peaks = lanes(batch.scratch), lanes(gains.peaks)[first // LANES]
        for place in range(len(table.variables)):
            screened = gains.promise[place] >= least_promise
            lowest = scratch[LOSS] - scratch[CORRECTION] * peaks[place]
            if screened and any_lane(lowest < best.loss[len(children) - 1]):
                _offer_variable(table, table.variables[place], batch, seen, wanted, best)
    _renew_promise(table, gains, least_promise, len(parents))

    count, weakest = 0, np.inf
    while count < len(children) and best.loss[count] < np.inf:
        parent = parents[best.parent[count]]
        children[count] = parent
        append(children[count], best.line[count])
        remember(seen, key_of(children[count]))
        weakest, count = min(weakest, float(parent.loss - best.loss[count])), count + 1
    return count, weakest if count == len(children) else 0.0


@allocating
def _new_batch(table: Table, parents: Models, first: int, gains: Gains, diverse: bool) -> _Batch:
    keys, scratch = zeros((2, LANES), np.int64), empty((4, LANES), np.float32)
    batch = _Batch(
        parents[first : first + LANES], first, gains.of_lines[first // LANES], keys, scratch
    )
    lanes(scratch)[LOSS], lanes(scratch)[CORRECTION] = full(np.inf), full(1.0)
    for lane in range(len(batch.parents)):
        parent = batch.parents[lane]
        scratch[LOSS, lane], keys[0, lane] = parent.loss, key_of(parent)
        keys[1, lane] = kin_key_of(table, parent) if diverse else keys[0, lane]
    return batch


@routine
def _correct(table: Table, batch: _Batch, promise: Array, least_promise: float) -> None:
    """What a removed line gains is known, and shows how far off the screen is for its stand-ins."""
    for lane in range(len(batch.parents)):
        parent = batch.parents[lane]
        is_screened = promise[table.lines[parent.removed].variable] >= least_promise
        if is_screened and 0 < parent.former_loss < parent.loss:
            estimate = batch.gains[parent.removed, lane]
            ratio = (parent.loss - parent.former_loss) / estimate if estimate > 0 else 1.0
            batch.scratch[CORRECTION, lane] = min(max(ratio, LEAST_CORRECTION), MOST_CORRECTION)


@inline
def _offer_variable(
    table: Table, variable: Record, batch: _Batch, seen: Array, wanted: Wanted, best: _Shortlist
) -> None:
    """Each parent offers the best line of each family, or the next best if that has been tried."""
    gains, scratch = lanes(batch.gains), lanes(batch.scratch)
    start, stop = int(variable.first_line), int(variable.stop_line)
    span = (stop - start + wanted.families - 1) // wanted.families
    waiting = all_lanes = (1 << LANES) - 1
    while start < stop:
        top, pick, end = full(-np.inf), full(0.0), start
        while end < min(start + span, stop) and table.lines[end].kin == table.lines[start].kin:
            pick = where(gains[end] > top, end - start, pick)
            top, end = maximum(gains[end], top), end + 1
        scratch[TOP], scratch[PICK] = top * scratch[CORRECTION], pick
        hopeful = waiting & any_lane(scratch[LOSS] - scratch[TOP] < best.loss[len(best.loss) - 1])
        waiting = 0
        for lane in range(len(batch.parents) if hopeful else 0):
            if not hopeful >> lane & 1:
                continue
            parent, line = batch.parents[lane], start + int(batch.scratch[PICK, lane])
            if recalls(seen, batch.keys[0, lane] + scramble(line)) or has_line(parent, line):
                batch.gains[line, lane] = -np.inf
                waiting |= 1 << lane
            elif may_add(table, parent, line):
                loss = batch.scratch[LOSS, lane] - batch.scratch[TOP, lane]
                own = kin_hash(table, line) if wanted.diverse else scramble(line)
                _enter(best, loss, batch.first + lane, line, batch.keys[1, lane] + own)
        if not waiting:
            start, waiting = end, all_lanes


@inline
def _enter(best: _Shortlist, loss: float, parent: int, line: int, identity: int) -> None:
    """Put an offer in its place, over the one with its identity or else the worst."""
    place = position(best.identity, len(best.loss) - 1, identity)
    if loss >= best.loss[place]:
        return
    while place and loss < best.loss[place - 1]:
        best.loss[place], best.identity[place] = best.loss[place - 1], best.identity[place - 1]
        best.parent[place], best.line[place] = best.parent[place - 1], best.line[place - 1]
        place -= 1
    best.loss[place], best.identity[place] = loss, identity
    best.parent[place], best.line[place] = parent, line


@routine
def _renew_promise(table: Table, gains: Gains, least_promise: float, n_parents: int) -> None:
    """A required variable keeps its infinite promise, and so is never skipped."""
    for place in range(len(table.variables)):
        if gains.promise[place] >= least_promise and not table.variables[place].required:
            gains.promise[place] = 0.0
            for parent in range(n_parents):
                peak = gains.peaks[parent // LANES, place, parent % LANES]
                if peak > gains.promise[place]:
                    gains.promise[place] = peak
