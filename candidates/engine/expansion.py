"""One step of the search, from parents to children, in a single call from Python."""

from typing import NamedTuple

from .jit import inline, kernel
from .lanes import LANES, Array
from .models import Models
from .offers import Wanted, choose_children
from .residuals import BLOCK, fill_residuals
from .screen import Gains, Pass, screen
from .table import Table


class Expansion(NamedTuple):
    parents: Models
    children: Models  # room for them
    residuals: Array  # (rows, LANES)
    gains: Gains
    least_promise: float  # variables with less are skipped
    seen: Array
    wanted: Wanted


class Share(NamedTuple):
    """What one call does: a part of each phase in a range.

    Every eight parents have two phases, their residuals and their screen, whose parts are
    independent. The last phase, which chooses the children, cannot be divided.
    """

    first_phase: int
    stop_phase: int
    part: int
    n_parts: int


@kernel
def expand(table: Table, job: Expansion, share: Share) -> tuple[int, float]:
    """After the last phase, returns what `choose_children` does."""
    parents, children, residuals, gains, least_promise, seen, wanted = job
    for phase in range(share.first_phase, share.stop_phase):
        batch = phase // 2
        eight = parents[batch * LANES : (batch + 1) * LANES]
        if not len(eight):
            return choose_children(table, parents, gains, least_promise, seen, wanted, children)
        if phase % 2:
            start, stop = _part_of(len(table.codes), share)
            screen(table, Pass(eight, batch, least_promise), residuals, gains, start, stop)
        elif eight[0].length:
            start, stop = _part_of((len(residuals) + BLOCK - 1) // BLOCK, share)
            fill_residuals(table, eight, residuals, start, stop)
    return 0, 0.0


@inline
def _part_of(count: int, share: Share) -> tuple[int, int]:
    return count * share.part // share.n_parts, count * (share.part + 1) // share.n_parts
