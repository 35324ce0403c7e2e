"""The stages that a strategy can list. Any order, subset or repetition gives a valid card."""

from .distinct import new_memory
from .models import Models, length_of, loss_of
from .offers import Wanted
from .search import Search
from .steps import NONE

ALL_POINTS = 10  # a stride that takes any points from -5 to 5 to any others
PERFECT = 1e-6  # a mean loss that only a card which separates the outcomes has
WORTH_STACKING = 0.5  # the loss, summed over rows, that rounding must have cost


def grow(search: Search) -> None:
    """Beam search on real coefficients, adding one line at a time."""
    while length_of(search.beam) < search.k and search.grow_once() and search.has_time():
        pass


def pool(search: Search) -> None:
    """Add to the beam the best models that differ in one line from its leader."""
    steps, leader = search.steps, search.beam[:1]
    if length_of(leader) and search.has_time():
        parents = steps.fit(steps.removals(leader, length_of(leader), new_memory()))
        children = steps.fit(steps.expand(parents, _swaps(search), steps.seen))
        search.beam = steps.fittest(children, len(children) + len(search.beam), search.beam)


def round_best(search: Search) -> None:
    """Round the beam's best models to points, at many multipliers."""
    if length_of(search.beam) >= search.steps.table.n_required:
        search.round(search.beam[: search.settings.rounded])


def swap(search: Search) -> None:
    """Swap one line of the best models for another, refit, and round again."""
    search.ensure_card()
    steps, given = search.steps, search.settings
    steps.least_promise = 0.0  # a variable that was no use beside a line may well replace it
    idle = 0.0
    while idle < given.patience and search.best_loss > PERFECT * steps.weight and search.has_time():
        parents = steps.removals(search.best, given.swap_parents, search.expanded, search.leads)
        if not len(parents):
            return
        gain = search.round(steps.expand(steps.fit(parents), _swaps(search), steps.seen))
        is_idle = gain <= given.least_gain * steps.weight
        idle = idle + len(parents) / length_of(search.best) if is_idle else 0.0


def refine(search: Search) -> None:
    """Round the best card's lines in eight more ways, and improve each on the exact loss."""
    search.ensure_card()
    if search.has_time():
        search.offer(search.steps.round_again(search.best))


def stack(search: Search) -> None:
    """Where one line dwarfs the others, let a second threshold share its points, and swap on."""
    search.ensure_card()
    steps, before = search.steps, search.best_loss
    stacked = steps.stacks(search.leads)
    if len(stacked) and before > loss_of(search.leads) + WORTH_STACKING and search.has_time():
        for place in (steps.fit(stacked)["loss"] < before).nonzero()[0]:
            search.offer(steps.round_again(stacked[place : place + 1]))
        if search.best_loss < before:
            swap(search)
            refine(search)


def slide(search: Search) -> None:
    """Move the best card's thresholds to their neighbours, judged by the exact loss."""
    search.ensure_card()
    distance = search.settings.slide
    while search.has_time() and search.round(search.steps.slides(search.best, distance)):
        pass


def descend(search: Search) -> None:
    """Local search on the points of the best few cards: change, add or swap one line."""
    search.ensure_card()
    starts = search.cards
    for start in range(len(starts)):
        _descend_from(search, starts[start : start + 1], search.settings.moves, stride=1)


def polish(search: Search) -> None:
    """On nearly separable data, try all points for every line, and many swaps, exactly."""
    search.ensure_card()
    if search.best_loss < search.settings.separable * search.steps.base_loss:
        _descend_from(search, search.best, search.settings.polish_moves, ALL_POINTS)


def _swaps(search: Search) -> Wanted:
    return Wanted(search.settings.swap_children, search.settings.swap_families, diverse=False)


def _descend_from(search: Search, start: Models, moves: int, stride: int) -> None:
    steps, seen = search.steps, new_memory()
    wanted = Wanted(moves, search.settings.swap_families, diverse=False)
    steps.least_promise = 0.0
    card = steps.climb(start.copy(), sweeps=4, stride=stride)
    search.offer(card)
    while search.has_time():
        size = length_of(card)
        children = steps.expand(card, wanted, seen) if size < search.k else NONE
        if size and not len(children):
            parents = steps.climb(steps.removals(card, size, new_memory()), sweeps=0)
            children = steps.expand(parents, wanted, seen)
        steps.climb(children, sweeps=0, last_stride=ALL_POINTS)
        rival = steps.fittest(steps.climb(steps.fittest(children, 8), sweeps=4, stride=stride), 1)
        if not len(rival) or loss_of(rival) > loss_of(card) - 2 * steps.tolerance:
            return
        card = rival
        search.offer(card)
