"""The scikit-learn estimator."""

import math
import warnings
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import fields
from pathlib import Path
from typing import Any, Literal, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.exceptions import DataConversionWarning, NotFittedError
from sklearn.utils import Tags

from autoresearch.riskscore import checking, choosing
from autoresearch.riskscore.card import Card, warn_of
from autoresearch.riskscore.columns import Table
from autoresearch.riskscore.fitting import Recipe
from autoresearch.riskscore.labels import Outcome, event_among, two_outcomes
from autoresearch.riskscore.options import Column, Columns, Options
from autoresearch.riskscore.sample import Sample, one_column
from autoresearch.support.errors import UserError

_OPTIONS = [field.name for field in fields(Options)]


class RiskScoreClassifier(ClassifierMixin, BaseEstimator):
    """A risk score: a few lines with whole points, whose total gives a calibrated risk.

    A column is named by its name or its position. Those of an array are `x0`, `x1` and so on.

    Parameters
    ----------
    k : the most lines that the card may have.
    max_points : each line's points lie in [-max_points, max_points].
    n_thresholds : the quantiles at which a numeric column may be cut. A column with at most
        `n_thresholds + 1` distinct values offers every cut.
    time_limit : seconds for the search, after which it returns its best card so far.
    version : the solver, by name or path. None is the shipped release.
    n_jobs : threads for large tables; -1 is all cores. The card does not depend on it.
    event : the label whose risk is scored. By default the evident one, else `classes_[1]`.
    class_weight : "balanced", or a weight for each label. It steers the choice of lines and
        `predict`; risks stay those of the population.
    min_support : the summed weight needed on each side of a line. None asks for the smaller of
        √N and 5% of the rows, unless the evidence for the line is overwhelming.
    direction : by column, "up" (1) if risk may only rise with it, or "down" (-1).
    required, forbidden : columns that must have points, and that must not.
    max_lines : the most lines on one column: one number for all, or a number by column.
    cuts : by column, the only cuts to offer.
    per_unit : columns of whole numbers that score points for each unit.
    categorical : columns whose values are codes, even if they look like numbers.
    allow : identifiers and dates that may be used after all.
    on_missing : for a missing value at scoring, in a column that had none in training: "error",
        or "zero" to give no points for it, which suits cross-validation.

    Attributes
    ----------
    card_ : the `Card`, which prints, saves and exports.
    points_ : the points of each line, by its text.
    scale_, intercept_ : the risk at a total s is 1 / (1 + exp(-(scale_ * s + intercept_))).
    train_loss_ : the mean log loss of those risks on the training rows.
    event_ : the member of `classes_` that the risks are for.
    """

    def __init__(
        self,
        k: int = 5,
        max_points: int = 5,
        n_thresholds: int = 99,
        time_limit: float | None = 60.0,
        version: str | Path | None = None,
        *,
        n_jobs: int | None = None,
        event: Any = None,
        class_weight: Mapping[Any, float] | str | None = None,
        min_support: float | None = None,
        direction: Mapping[Column, int | str] | None = None,
        required: Columns = None,
        forbidden: Columns = None,
        max_lines: int | Mapping[Column, int] | None = None,
        cuts: Mapping[Column, Sequence[float]] | None = None,
        per_unit: Columns = None,
        categorical: Columns = None,
        allow: Columns = None,
        on_missing: Literal["error", "zero"] = "error",
    ) -> None:
        self.k = k
        self.max_points = max_points
        self.n_thresholds = n_thresholds
        self.time_limit = time_limit
        self.version = version
        self.n_jobs = n_jobs
        self.event = event
        self.class_weight = class_weight
        self.min_support = min_support
        self.direction = direction
        self.required = required
        self.forbidden = forbidden
        self.max_lines = max_lines
        self.cuts = cuts
        self.per_unit = per_unit
        self.categorical = categorical
        self.allow = allow
        self.on_missing = on_missing

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Weights that are whole numbers count rows: the card is that of the repeated rows."""
        recipe, sample, classes = self._prepare(X, y, sample_weight)
        card = self.card_ = recipe.fit(sample)
        self.points_ = card.points
        self.scale_, self.intercept_, self.train_loss_ = card.scale, card.intercept, card.loss
        self.classes_, self.event_ = np.sort(classes), classes[1]
        other, event = sample.class_weights(self.class_weight)
        self._log_cost_ratio = math.log(event / other)
        self.n_features_in_ = len(sample.table.names)
        self._columns, self._by_name = sample.table.names, sample.table.has_names
        self.__dict__.pop("feature_names_in_", None)
        if self._by_name and not sample.table.names[0].isdigit():
            self.feature_names_in_ = np.array(self._columns, object)
        warn_of(card.cautions + card.notes)
        return self

    def total_score(self, X: Any) -> NDArray[Any]:
        """Each row's total points. Tables are read by column name, arrays by position."""
        card, table = self._card, Table.of(X)
        if not (self._by_name and table.has_names):
            if len(table.names) != self.n_features_in_:
                raise UserError(
                    f"X has {len(table.names)} features, but {type(self).__name__} is expecting "
                    f"{self.n_features_in_} features as input."
                )
            table = Table(self._columns, list(table.arrays.values()), table.rows)
        scored = card.apply(table, self.on_missing)
        warn_of(scored.notices())
        return scored.totals

    def risk(self, score: ArrayLike) -> Any:
        """The event's probability at a total, or at each of an array of totals."""
        return self._card.risk(score)

    def predict_proba(self, X: Any) -> NDArray[np.float64]:
        risk = self.risk(self.total_score(X))
        return np.column_stack([risk if c == self.event_ else 1 - risk for c in self.classes_])

    def decision_function(self, X: Any) -> NDArray[np.float64]:
        """The log odds of `classes_[1]`, moved by any class weights."""
        odds = self.total_score(X) * self.scale_ + self.intercept_ + self._log_cost_ratio
        return odds if self.classes_[1] == self.event_ else -odds

    def predict(self, X: Any) -> NDArray[Any]:
        is_second = self.decision_function(X) > 0
        return self.classes_[is_second.astype(int)]

    def check(
        self, X: Any, y: Any, sample_weight: Any = None, folds: int = 5, refits: int | None = None
    ) -> Card:
        """The card for these rows, with cross-validated figures and bootstrap recurrence."""
        recipe, sample, _ = self._prepare(X, y, sample_weight)
        return checking.checked(recipe.fit(sample), recipe, sample, folds, refits)

    def compare_sizes(
        self,
        X: Any,
        y: Any,
        sample_weight: Any = None,
        ks: Iterable[int] = range(1, 11),
        folds: int = 5,
    ) -> choosing.Sizes:
        """A card for each k, with its cross-validated loss and AUC."""
        ks = list(ks)
        recipe, sample, _ = self._prepare(X, y, sample_weight, k=max(ks, default=0))
        return choosing.compare_sizes(recipe, sample, ks, folds)

    def alternatives(
        self, X: Any, y: Any, sample_weight: Any = None, n: int = 5, within: float = 0.05
    ) -> list[Card]:
        """Up to `n` cards on other columns, whose loss is `within` this share of the best."""
        recipe, sample, _ = self._prepare(X, y, sample_weight)
        return choosing.alternatives(recipe, sample, n, within)

    def _prepare(
        self, X: Any, y: Any, weights: Any, **changes: Any
    ) -> tuple[Recipe, Sample, NDArray[Any]]:
        """Also returns the two labels as the caller wrote them, with the event second."""
        options = Options(**{name: getattr(self, name) for name in _OPTIONS} | changes)
        if self.on_missing not in ("error", "zero"):
            raise UserError(f"on_missing must be 'error' or 'zero', not {self.on_missing!r}.")
        table = Table.of(X)
        if not (len(table.rows) and table.names):
            shape = len(table.rows), len(table.names)
            lacking = "feature(s)" if shape[0] else "sample(s)"
            raise UserError(f"Found 0 {lacking} (shape={shape}) while a minimum of 1 is required.")
        column = one_column(_flattened(y), "outcome")
        warn_of(_misaligned(table.rows, column.rows))
        target = column.names[0]
        names, second = two_outcomes(column, target)
        rows = second.argmin(), second.argmax()  # pandas takes a list of rows far more slowly
        labels = np.concatenate([np.asarray(column.arrays[target][row : row + 1]) for row in rows])
        event = event_among(names, self.event)
        if event is None:
            event = int(labels.argmax())
        sample = Sample.of(table, target, Outcome.of(names, second, event == 1), weights)
        return Recipe.of(sample, options), sample, labels[[1 - event, event]]

    @property
    def _card(self) -> Card:
        if "card_" not in vars(self):
            raise NotFittedError(f"This {type(self).__name__} is not fitted yet. Call fit first.")
        return self.card_

    def __str__(self) -> str:
        return repr(self.card_ if "card_" in vars(self) else self)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.multi_class = False
        tags.input_tags.allow_nan = True
        return tags


def _misaligned(rows: Any, labelled: Any) -> list[str]:
    """Sorting X but not y leaves their pandas indexes the same but for order."""
    if not (hasattr(rows, "equals") and hasattr(labelled, "equals")) or rows.equals(labelled):
        return []
    notice = "X and y list the same index in different orders, and are paired by position."
    return [f"{notice} To pair them by index, pass y[X.index]."] * (set(rows) == set(labelled))


def _flattened(y: Any) -> Any:
    if y is None:
        raise UserError("fit requires y to be passed, but the target y is None.")
    if not hasattr(y, "shape"):
        y = np.asarray(y)
    if len(y.shape) != 2 or y.shape[1] != 1:
        return y
    notice = "A column-vector y was passed when a 1d array was expected. It was flattened."
    warnings.warn(notice, DataConversionWarning, stacklevel=4)
    return np.asarray(y).ravel()
