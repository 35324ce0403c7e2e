"""The rows that a card is fitted or checked on, with their outcomes and weights."""

from collections.abc import Mapping
from numbers import Real
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from autoresearch.riskscore.columns import Table
from autoresearch.riskscore.labels import Outcome
from autoresearch.riskscore.spelling import key_of, text_of
from autoresearch.riskscore.twins import Floats
from autoresearch.support.errors import UserError


class Sample(NamedTuple):
    """A weight counts rows. Weights with fractions cannot, so they are divided by `unit`."""

    table: Table
    target: str
    outcome: Outcome
    weights: Floats | None = None  # positive
    unit: float = 1.0

    @classmethod
    def of(cls, table: Table, target: str, outcome: Outcome, weights: Any = None) -> "Sample":
        if len(outcome.labels) != len(table.rows):
            raise UserError(
                f"The table has {len(table.rows):,} rows and there are {len(outcome.labels):,} "
                "outcomes. These numbers of samples are inconsistent: give one for each row."
            )
        if weights is None:
            return cls(table, target, outcome)
        weights = _checked(weights, table)
        unit = 1.0
        if (weights != weights.round()).any():
            # This leaves Kish's effective sample size.
            unit = float((weights / weights.sum() * weights).sum())
        sample = cls(table, target, outcome, weights / unit, unit)
        if not weights.all():
            sample = sample.take(weights.nonzero()[0])
        if not 0 < np.count_nonzero(sample.labels) < len(sample.labels):
            raise UserError("Only one class has any weight. Give rows of both outcomes a weight.")
        return sample

    @property
    def labels(self) -> NDArray[np.uint8]:
        return self.outcome.labels

    @property
    def size(self) -> float:
        return len(self.labels) if self.weights is None else float(self.weights.sum())

    def class_weights(self, class_weight: Any) -> tuple[float, float]:
        """What a row without the event counts for in the search, and a row with it."""
        if class_weight is None:
            return 1.0, 1.0
        if class_weight == "balanced":
            others, events = np.bincount(self.labels, self.weights).tolist()
            return self.size / (2 * others), self.size / (2 * events)
        keys = key_of(self.outcome.other), key_of(self.outcome.event)
        if isinstance(class_weight, Mapping):
            given = {key_of(text_of(label)): weight for label, weight in class_weight.items()}
            are_positive = all(
                isinstance(w, Real) and 0 < float(w) < np.inf for w in given.values()
            )
            if are_positive and given.keys() <= set(keys):
                return float(given.get(keys[0], 1)), float(given.get(keys[1], 1))
        raise UserError(
            f"class_weight must be 'balanced', or a dict that gives {self.outcome.other!r} and "
            f"{self.outcome.event!r} weights above 0, not {class_weight!r}."
        )

    def weights_by_class(self, class_weight: Any) -> Floats | None:
        if class_weight is None:
            return self.weights
        weights = np.array(self.class_weights(class_weight)).take(self.labels)
        if self.weights is not None:
            weights *= self.weights
        return weights * (self.size / weights.sum())

    def take(self, rows: NDArray[np.intp]) -> "Sample":
        return self._replace(
            table=self.table.take(rows),
            outcome=self.outcome._replace(labels=self.labels[rows]),
            weights=None if self.weights is None else self.weights[rows],
        )


def one_column(values: Any, name: str) -> Table:
    """A series, array or list as a table, named after the series if that has a name."""
    own_name = getattr(values, "name", None)
    name = own_name if own_name and isinstance(own_name, str) else name
    if hasattr(values, "iloc") and values.ndim == 1:
        array = values.to_numpy() if isinstance(values.dtype, np.dtype) else values.array
        return Table([name], [array], values.index)
    array = np.asarray(values)
    if array.ndim != 1:
        raise UserError(f"{name} should be a 1d array, and its shape is {array.shape}.")
    return Table([name], [array], range(len(array)))


def _checked(given: Any, table: Table) -> Floats:
    if isinstance(given, int | float):
        given = np.full(len(table.rows), given)
    column = one_column(given, "sample_weight")
    name = column.names[0]
    weights = column.numbers(name)
    if len(weights) != len(table.rows):
        raise UserError(f"There are {len(weights):,} weights for {len(table.rows):,} rows.")
    if not 0 <= weights.min() <= weights.max() < np.inf:
        row = (~np.isfinite(weights) | (weights < 0)).argmax()
        raise column.fault(name, row, f"a weight must be a number, 0 or more, not {weights[row]}.")
    if not weights.any():
        raise UserError("Every sample weight is zero. Give some rows a weight.")
    return weights
