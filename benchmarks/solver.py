"""The release beside FastRiskScore, on the same rows in one run. Needs Linux and a quiet machine.

    python -m benchmarks.solver [--splits 10] [--shrink 1] [--others N | --unseal] [PART ...]

The parts are search, frames, constraints, sizes, growth, startup and compilation. `sizes` needs
16 GB for the peer, and `compilation` compiles it afresh, which takes minutes. Search and frames
use the visible tables; or with `--others`, N real ones that are in no suite; or with `--unseal`,
the hidden ones, which counts as a look.
"""

import argparse
import os
import statistics
import sys
import tempfile
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from itertools import product
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import psutil
from scipy import stats
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import train_test_split

from autoresearch.comparison.baselines import listings
from autoresearch.loop.looks import admit
from autoresearch.riskscore import judge
from autoresearch.riskscore.enumeration import TIE, optimum, small_problems
from autoresearch.riskscore.plain import PlainTable, synthetic_table
from autoresearch.riskscore.problem import Problem
from autoresearch.riskscore.protocol import published_bins
from autoresearch.riskscore.solving import find_solver
from autoresearch.tasks.riskscore.descriptions import TableDescription
from autoresearch.tasks.riskscore.tables import prepare_table
from autoresearch.tasks.riskscore.task import RiskScoreTask
from benchmarks.solver_constraints import CONSTRAINTS
from benchmarks.solver_process import PEER, Answer, Solver, timed
from benchmarks.solver_tables import other_tables

Rows = Iterator[dict[str, str]]
OURS, KS, THRESHOLDS = "release", [3, 4, 5, 7, 10], (9, 99)
SUITE = RiskScoreTask(Path()).suite("fine-visible")
TINY = synthetic_table(seed=0, rows=300, columns=6, signal=1.5)
ONE_THREAD = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS"), "1")


def launch(name: str, **environment: str) -> Solver:
    python = listings()["fastriskscore"].interpreter(PEER) if name == PEER else Path(sys.executable)
    return Solver(python, name, os.environ | ONE_THREAD | environment)


def fit(solver: Solver, train: PlainTable, test: PlainTable, *settings: Any) -> list[Answer]:
    return solver.ask("fit", train[:2], train.labels, test[:2], settings)


def problem_of(table: PlainTable, n_thresholds: int) -> Problem:
    return published_bins(table.columns(), n_thresholds).problem(table.labels, k=5)


@contextmanager
def warmed(name: str) -> Iterator[Solver]:
    with launch(name) as solver:
        for n in THRESHOLDS:
            fit(solver, TINY, TINY, {"n_thresholds": n}, {"n_thresholds": n, "k": 10})
            solver.ask("search", vars(problem_of(TINY, n)), KS)
        yield solver


def real_tables(options: argparse.Namespace) -> list[TableDescription]:
    if not options.unseal:
        return other_tables(options.others) if options.others else SUITE.tables
    hidden = RiskScoreTask(Path()).suite("fine-hidden")
    admit(hidden, unseal=True, workspace=Path())
    return hidden.tables


def with_interval(differences: pd.Series, tables: pd.Series, digits: int) -> str:
    """The mean, and half its 95% interval across tables."""
    means = differences.groupby(tables).mean()
    half = stats.t.ppf(0.975, len(means) - 1) * means.sem()
    return f"{means.mean():+.{digits}f} ± {half:.{digits}f}"


def side_by_side(results: list[dict[str, Any]]) -> Rows:
    """A row for each number of thresholds. Times are geometric means, and ratios those of times."""
    for n, rows in pd.DataFrame(results).groupby("thresholds"):
        ours, peer = (rows[rows.solver == name].reset_index() for name in (OURS, PEER))
        ratios, excess = np.log(peer.seconds / ours.seconds), ours.loss - peer.loss
        lead = ours.auc - peer.auc
        by_table = np.exp(ratios.groupby(ours.table).mean())
        row = {
            "Thresholds": str(n),
            "Ours, ms": f"{1e3 * statistics.geometric_mean(ours.seconds):.2f}",
            "Peer, ms": f"{1e3 * statistics.geometric_mean(peer.seconds):.1f}",
            "Ratio": f"{np.exp(ratios.mean()):.1f}×",
        }
        if peer.data_share.any():
            without = np.exp((ratios + np.log1p(-peer.data_share)).mean())
            row["Without its data stage"] = f"{without:.1f}×"
        yield row | {
            "Slowest table": f"{by_table.min():.1f}× ({by_table.idxmin()})",
            "Training loss": f"{ours.loss.mean():.5f} ({with_interval(excess, ours.table, 5)})",
            "Lower, higher": f"{(excess < -1e-6).sum()}, {(excess > 1e-6).sum()} of {len(ours)}",
            "Test AUC": f"{ours.auc.mean():.4f} ({with_interval(lead, ours.table, 4)})",
        }


def search(options: argparse.Namespace) -> Rows:
    """The search alone, on real tables (in brackets, ours less the peer's)"""
    results = []
    with warmed(OURS) as ours, warmed(PEER) as peer:
        for n in THRESHOLDS:
            suite = SUITE.at(n)
            suite.tables = options.tables
            for case in (case for seed in range(options.splits) for case in suite.cases(seed)):
                if case.k != KS[0]:
                    continue
                for name, solver in ((OURS, ours), (PEER, peer)):
                    about = {"solver": name, "thresholds": n, "table": case.table}
                    for answer in solver.ask("search", vars(case.problem), KS):
                        results.append(about | answer._asdict() | dict(case.measure(answer.result)))
    return side_by_side(results)


def frames(options: argparse.Namespace) -> Rows:
    """`fit` from a DataFrame with default settings, on real tables with all their columns"""
    results = []
    with warmed(OURS) as ours, warmed(PEER) as peer:
        for description, seed in product(options.tables, range(options.splits)):
            # The first fit on a table finds the processor's caches cold, so they take turns.
            order = THRESHOLDS[::-1] if seed % 2 else THRESHOLDS
            settings = [{"n_thresholds": n, "k": k} for n in order for k in KS]
            table = prepare_table(description).rows
            rows = np.random.default_rng(seed).permutation(len(table.labels))[:12_500]
            parts = train_test_split(
                rows, test_size=0.2, stratify=table.labels[rows], random_state=seed
            )
            train, test = map(table.take, parts)
            for name, solver in ((OURS, ours), (PEER, peer)):
                for each, answer in zip(settings, fit(solver, train, test, *settings), strict=True):
                    loss, totals = answer.result
                    about = {"solver": name, "thresholds": each["n_thresholds"], "loss": loss}
                    about |= {"table": description.name, "auc": roc_auc_score(test.labels, totals)}
                    results.append(about | answer._asdict())
    return side_by_side(results)


def constraints(options: argparse.Namespace) -> Rows:
    """Weights and constraints: time on the visible tables, and optima on small generated ones"""
    solve = find_solver(OURS).strategy.solve
    plain = [case.problem for n in THRESHOLDS for case in SUITE.at(n).cases()]
    solve(plain[0])
    for name, constrain in CONSTRAINTS.items():
        ratios = [
            timed(partial(solve, constrain(problem))).seconds
            / timed(partial(solve, problem)).seconds
            for problem in plain
        ]
        small = small_problems((200 if name == "none" else 50) // options.shrink, seed=77)
        gaps = [
            judge.calibrate(judge.histogram_of(problem, judge.check(problem, solve(problem)))).loss
            - optimum(problem).loss
            for problem in map(constrain, small)
        ]
        yield {
            "Constraint": name,
            "Time over the plain fit's": f"{statistics.geometric_mean(ratios):.2f}×",
            "Enumerated optima": f"{sum(gap <= TIE for gap in gaps)} of {len(gaps)}",
            "Largest excess loss": f"{max(0, *gaps):.5f}",
        }


def generated(rows: int, columns: int, is_binary: bool = False) -> PlainTable:
    """Correlated measurements, or flags, of which the first few dozen bear on the outcome."""
    random = np.random.default_rng(0)
    values = random.standard_normal((columns, rows))
    values += 0.5 * random.standard_normal(rows)
    if is_binary:
        values = (values > random.uniform(0, 2, (columns, 1))).astype(float)
    odds = (random.choice([-1, 1], columns) / (1 + np.arange(columns) / 3)) @ values
    odds = 1.5 * (odds - odds.mean()) / odds.std() - 1
    labels = (odds > random.logistic(size=rows)).astype(np.uint8)
    return PlainTable(values, np.zeros(columns, bool), labels)


def sizes(options: argparse.Namespace) -> Rows:
    """Large generated tables at k = 5 (ours, then the peer's)"""
    shapes = [(200_000, 40, False), (5_000, 2_000, False), (10_000, 40, True), (20_000, 500, True)]
    for rows, columns, is_binary in shapes:
        table = generated(rows // options.shrink, columns, is_binary)
        for n in THRESHOLDS[: 1 if is_binary else 2]:
            problem, fits, searches = problem_of(table, n), [], []
            for name in (OURS, PEER):
                with warmed(name) as solver:
                    fits += fit(solver, table, table.take(np.arange(9)), {"n_thresholds": n})
                    searches += solver.ask("search", vars(problem), [5])
            yield {
                "Table": f"{len(table.labels):,} × {columns:,}" + ", binary" * is_binary,
                "Thresholds": str(n),
                "`fit`, s": _both(fits),
                "Search, s": _both(searches),
                "Peak memory, GB": ", ".join(f"{answer.peak:.2f}" for answer in fits),
                "Added by `fit`": ", ".join(f"{each.peak - each.held:.2f}" for each in fits),
                "Loss": ", ".join(f"{answer.result[0]:.5f}" for answer in fits),
            }


def _both(answers: Sequence[Answer]) -> str:
    ours, peer = (answer.seconds for answer in answers)
    return f"{ours:.3f}, {peer:.2f} ({peer / ours:.0f}×)"


def growth(options: argparse.Namespace) -> Rows:
    """`fit` on 40 columns at 99 thresholds and k = 5, in wall time (the best of three)"""
    jobs = (1, psutil.cpu_count() or 1)
    whole = generated(1_000_000 // options.shrink, 40)
    for share in (8, 4, 2, 1):
        table = whole.take(np.arange(len(whole.labels) // share))
        with warmed(OURS) as solver:
            settings = [{"n_jobs": n} for n in jobs] * 3
            answers = fit(solver, table, table.take(np.arange(1000)), *settings)
        alone, shared = (min(answer.wall for answer in answers[first::2]) for first in (0, 1))
        totals = {answer.result[1].tobytes() for answer in answers}
        yield {
            "Rows": f"{len(table.labels):,}",
            "One thread, s": f"{alone:.2f}",
            f"{jobs[1]} threads, s": f"{shared:.2f} ({alone / shared:.1f}×)",
            "Same card": "yes" if len(totals) == 1 else "no",
            "Peak memory, GB": f"{answers[-1].peak:.2f}",
        }


def first_card(name: str, **environment: str) -> float:
    start = time.perf_counter()
    with launch(name, **environment) as solver:
        fit(solver, TINY, TINY, {"n_thresholds": 99})
        return time.perf_counter() - start


def _first_cards(ours: float, peer: float) -> Rows:
    yield {"Ours, s": f"{ours:.2f}", "Peer, s": f"{peer:.2f}", "Ratio": f"{peer / ours:.1f}×"}


def startup(options: argparse.Namespace) -> Rows:
    """A new process, from its start to its first card, with compiled code cached (median of 5)"""
    pairs = [(first_card(OURS), first_card(PEER)) for _ in range(5)]
    return _first_cards(*map(statistics.median, zip(*pairs, strict=True)))


def compilation(options: argparse.Namespace) -> Rows:
    """The same with nothing cached"""
    with tempfile.TemporaryDirectory() as cache:
        empty = {"AUTORESEARCH_CACHE": cache, "NUMBA_CACHE_DIR": cache}
        return _first_cards(first_card(OURS, **empty), first_card(PEER, **empty))


PARTS = (search, frames, constraints, sizes, growth, startup, compilation)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*")
    parser.add_argument("--splits", type=int, default=10)
    parser.add_argument("--shrink", type=int, default=1, help="divides sizes, for a quick trial")
    tables = parser.add_mutually_exclusive_group()
    tables.add_argument("--others", type=int, default=0)
    tables.add_argument("--unseal", action="store_true")
    options = parser.parse_args()
    options.tables = real_tables(options)
    parts = {part.__name__: part for part in PARTS}
    print(f"{OURS} {find_solver(OURS).digest}, {options.splits} splits, CPU time unless stated")
    for part in [parts[name] for name in options.parts] or PARTS:
        rows = list(part(options))
        lines = [list(rows[0]), ["---"] * len(rows[0]), *(list(row.values()) for row in rows)]
        print(f"\n{part.__doc__}:\n")
        print("\n".join(f"| {' | '.join(line)} |" for line in lines), flush=True)


if __name__ == "__main__":
    main()
