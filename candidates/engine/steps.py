"""The steps that stages are made of. Each runs kernels on one problem's table.

Kernels do not check their arguments, so arrays of models must be contiguous: no `[::2]`.
"""

from collections.abc import Callable
from concurrent.futures import Executor
from math import inf, log
from typing import Any

import numpy as np

from .climbing import Climb, climb_cards
from .distinct import new_memory
from .expansion import Expansion, Share, expand
from .fitting import Plan, fit_models
from .lanes import LANES, Array
from .models import Models, length_of, new_models
from .neighbours import removals, slides, stacks
from .newton import Precision
from .offers import Wanted
from .prepare import base_loss, prepare
from .problem import Problem
from .ranking import fittest
from .rounding import Rounding
from .screen import Gains
from .settings import Settings

CARD_TOLERANCE = 1e-7  # in mean loss
NONE = new_models(0)


class Steps:
    def __init__(self, problem: Problem, settings: Settings, threads: Executor | None) -> None:
        self.settings, self.threads, self.n_jobs = settings, threads, problem.n_jobs
        self.table, self.totals = prepare(
            problem, settings.support, settings.evidence, settings.reversal
        )
        self.weight = weight = self.totals.events + self.totals.others
        self.base_loss = base_loss(self.totals)
        self.tolerance = CARD_TOLERANCE * weight
        precision = Precision(settings.ridge, settings.tolerance * weight)
        gap = settings.gap * problem.k**2 * weight
        rounding = settings.multipliers, settings.finalists, settings.calibrated
        self.plan = Plan(precision, Rounding(*rounding, self.tolerance, gap))
        self.residuals = np.empty((len(self.table.weights), LANES), np.float32)
        self.gains = self._new_gains(1, np.full(len(self.table.variables), inf, np.float32))
        self.least_promise = 0.0  # a variable with less is left out of the next expansion
        self.seen = new_memory()  # the children so far

    def root(self) -> Models:
        """The model without lines."""
        root = new_models(1)
        root["intercept"] = log(max(self.totals.events, 1e-9) / max(self.totals.others, 1e-9))
        root["loss"] = self.base_loss
        return root

    def expand(self, parents: Models, wanted: Wanted, seen: Array) -> Models:
        """The most promising children that are not in `seen`, not yet fitted."""
        least, n_batches = self.least_promise, _batches(parents)
        if n_batches > len(self.gains.peaks):
            self.gains = self._new_gains(n_batches, self.gains.promise)
        children = new_models(wanted.children)
        job = Expansion(parents, children, self.residuals, self.gains, least, seen, wanted)
        last = 2 * n_batches
        divided = last if self.threads else 0
        for phase in range(divided):
            shares = [Share(phase, phase + 1, part, self.n_jobs) for part in range(self.n_jobs)]
            self._at_once(expand, [(self.table, job, share) for share in shares])
        count, weakest = expand(self.table, job, Share(divided, last + 1, 0, 1))
        self.least_promise = self.settings.focus * max(weakest, 0.0)
        if least and not count:  # only skipped variables may have a line left to offer
            return self.expand(parents, wanted, seen)
        return children[:count]

    def fit(self, models: Models) -> Models:
        """Fit real coefficients, in place."""
        self._by_batch(models, fit_models, self.table, models, NONE, self.plan, inf)
        return models

    def fit_and_round(self, models: Models, bar: float) -> Models:
        """Fit in place, and return the cards. Those that cannot beat `bar` may be left infinite."""
        cards = new_models(len(models))
        self._by_batch(models, fit_models, self.table, models, cards, self.plan, bar)
        return cards

    def round_again(self, model: Models) -> Models:
        """One model in all eight lanes, each rounded at its own multiplier and climbed."""
        rounding = Rounding(1, 1, True, self.tolerance, gap=-inf)
        copies, cards = model.repeat(LANES), new_models(LANES)
        fit_models(self.table, copies, cards, Plan(self.plan.precision, rounding), inf, 0, 1)
        return cards

    def climb(self, cards: Models, sweeps: int, stride: int = 1, last_stride: int = 0) -> Models:
        """Calibrate cards and improve their points, in place."""
        climb = Climb(sweeps, stride, last_stride, self.tolerance)
        self._by_batch(cards, climb_cards, self.table, cards, climb)
        return cards

    def fittest(self, models: Models, most: int, kept: Models = NONE, beam: bool = False) -> Models:
        """The best of these and of those kept so far, best first."""
        handicap = self.base_loss if beam and self.settings.zeros_last else 0.0
        out = new_models(most)
        return out[: fittest(kept, models, self.tolerance, handicap, out)]

    def removals(self, model: Models, most: int, seen: Array, reserve: Models = NONE) -> Models:
        """One model less each of its lines in turn, and then the same for those in reserve."""
        out, size = new_models(most), length_of(model)
        count = removals(self.table, model, size, seen, out)
        if count < most and len(reserve):
            count += removals(self.table, reserve, size, seen, out[count:])
        return out[:count]

    def slides(self, model: Models, distance: int) -> Models:
        out = new_models(2 * distance * length_of(model))
        return out[: slides(self.table, model, distance, self.seen, out)]

    def stacks(self, model: Models) -> Models:
        out = new_models(2)
        return out[: stacks(self.table, model, out)]

    def _new_gains(self, n_batches: int, promise: Array) -> Gains:
        of_lines = np.empty((n_batches, len(self.table.lines), LANES), np.float32)
        return Gains(of_lines, np.empty((n_batches, len(promise), LANES), np.float32), promise)

    def _by_batch(self, models: Models, kernel: Callable[..., None], *arguments: object) -> None:
        """Run a kernel whose last two arguments are a range of batches, on all of them."""
        count = _batches(models)
        if self.threads and count > 1:
            self._at_once(kernel, [(*arguments, batch, batch + 1) for batch in range(count)])
        else:
            kernel(*arguments, 0, count)

    def _at_once(self, kernel: Callable[..., Any], calls: list[tuple[Any, ...]]) -> None:
        """The calls write to different places, so threads cannot change the result."""
        assert self.threads
        others = [self.threads.submit(kernel, *arguments) for arguments in calls[1:]]
        kernel(*calls[0])
        for running in others:
            running.result()


def _batches(models: Models) -> int:
    return (len(models) + LANES - 1) // LANES
