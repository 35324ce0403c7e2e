"""The models that kernels pass to one another, as arrays of records."""

import numpy as np

from .distinct import scramble
from .jit import inline, routine
from .lanes import Array
from .table import Record, Table, record

MAX_LINES = 32
KEY_BITS = 62  # the bits of a model's lines must fit in one integer

MODEL = record(
    length=np.int32,  # how many lines it has
    loss=np.float32,
    intercept=np.float32,
    removed=np.int32,  # in a model less one line: that line,
    former_loss=np.float32,  # and the loss with it. Else 0
    lines=(np.int32, MAX_LINES),
    coefficients=(np.float32, MAX_LINES),
    points=(np.int8, MAX_LINES),  # in a card, whose coefficients are a multiple of them
)

Models = Array
"""Those that are screened or fitted together have equally many lines."""


def new_models(count: int) -> Models:
    return np.ndarray(count, MODEL, bytearray(count * MODEL.itemsize))  # twice as fast as zeros


def length_of(models: Models) -> int:
    return models["length"].item(0)


def loss_of(models: Models) -> float:
    """That of the first, which in a sorted array is the best."""
    return models["loss"].item(0)


@inline
def key_of(model: Record) -> int:
    """A hash of the set of lines, to which a further line adds its own hash."""
    key = 0
    for j in range(model.length):
        key += scramble(model.lines[j])
    return key


@inline
def kin_hash(table: Table, line: int) -> int:
    return scramble(~table.lines[line].kin)


@inline
def kin_key_of(table: Table, model: Record) -> int:
    """The same for models that differ only in where their thresholds lie."""
    key = 0
    for j in range(model.length):
        key += kin_hash(table, model.lines[j])
    return key


@inline
def has_line(model: Record, line: int) -> bool:
    found = False
    for j in range(model.length):
        found |= model.lines[j] == line
    return found


@inline
def may_add(table: Table, parent: Record, line: int) -> bool:
    """Whether the constraints allow this child. Required variables come before all others."""
    lines, variable = parent.lines, table.lines[line].variable
    bits, siblings, n_required = int(table.lines[line].bits), 0, 0
    for j in range(parent.length):
        other = table.lines[lines[j]]
        bits, siblings = bits + int(other.bits), siblings + int(other.variable == variable)
        if table.n_required and table.variables[other.variable].required:
            n_required += 1
            for earlier in range(j):
                if table.lines[lines[earlier]].variable == other.variable:
                    n_required -= 1
                    break
    if n_required < table.n_required and (siblings or not table.variables[variable].required):
        return False
    return bits <= KEY_BITS and siblings < table.variables[variable].max_lines


@inline
def append(child: Record, line: int) -> None:
    """A child starts from its parent's fit, with its new line last and at zero."""
    last = child.length
    child.lines[last], child.coefficients[last], child.points[last] = line, 0.0, 0
    child.length, child.former_loss = last + 1, 0.0


@routine
def charge_reversals(table: Table, models: Models) -> None:
    """Add to each loss a cost for every turn of the risk along a finely cut variable.

    Among so many pairs of thresholds, some always enclose a few rows that differ by chance.
    """
    for place in range(len(models)):
        model = models[place]
        for j in range(model.length):
            cost = table.variables[table.lines[model.lines[j]].variable].reversal
            if cost and model.coefficients[j] * _next_step(table, model, model.lines[j]) < 0:
                model.loss += cost


@inline
def _next_step(table: Table, model: Record, line: int) -> float:
    """The coefficient of the next higher threshold on the line's variable, or else 0."""
    nearest, step = len(table.lines), np.float32(0.0)
    for j in range(model.length):
        other = model.lines[j]
        is_kin = table.lines[other].kin == table.lines[line].kin
        if is_kin and line < other < nearest and model.coefficients[j]:
            nearest, step = other, model.coefficients[j]
    return float(step)
