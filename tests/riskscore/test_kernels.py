"""Each kernel against its plain twin, and the numbers that cuts are printed as."""

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st

from autoresearch.riskscore import judge, twins
from autoresearch.riskscore.binning import Binner
from autoresearch.riskscore.cells import distinct_cells
from autoresearch.riskscore.columns import Table
from autoresearch.riskscore.cuts import shortest_cut
from autoresearch.riskscore.solving import kernels

RANDOM = np.random.default_rng(0)
ROWS = 1200
NORMAL = RANDOM.normal(size=ROWS)
COLUMNS = {
    "normal": NORMAL,
    "skewed": np.exp(8 * NORMAL),
    "mostly zero": np.where(NORMAL < 1, 0.0, NORMAL),
    "few values": NORMAL.round(),
    "missing": np.where(RANDOM.random(ROWS) < 0.3, -np.nan, NORMAL.round(1)),
    "whole, missing": np.where(NORMAL < -1, np.nan, RANDOM.integers(-16, 1008, ROWS)),
    "whole but the last": np.append(RANDOM.integers(0, 9, ROWS - 1), 1008.0),
    "last bits": 1 + RANDOM.integers(0, 500, ROWS) * 2.0**-52,
    "huge": RANDOM.uniform(-1, 1, ROWS) * 1.7e308,
    "tiny": RANDOM.integers(-99, 99, ROWS) * 5e-324,
    "flag": 1.0 * (NORMAL > 1),
    "flag, missing": np.where(NORMAL < -2, np.nan, NORMAL > 1),
    "flag but one": np.where(np.arange(ROWS) == 700, 2.0, NORMAL > 1),
    "constant": np.ones(ROWS),
    "empty": np.full(ROWS, np.nan),
    "levels": pd.Categorical.from_codes(RANDOM.integers(-1, 4, ROWS), list("abcd")),
}


def binned(name, loops, n_thresholds, weights=None, rows=slice(None)):
    table = Table.of(pd.DataFrame({name: COLUMNS[name][rows]}))
    codes = np.empty(len(table.rows), np.uint8)
    binner = Binner(table, n_thresholds, n_thresholds + 1, loops, weights=weights)
    variable = binner.bin(name, table.kind(name), codes)
    return variable.cuts.tolist(), variable.above.tolist(), variable.has_missing, codes.tolist()


@pytest.mark.parametrize("name", COLUMNS)
@pytest.mark.parametrize("n_thresholds", [1, 9, 250])
def test_kernels_bin_as_their_twins_do_and_weights_as_repeats(name, n_thresholds):
    assert binned(name, kernels(), n_thresholds) == binned(name, twins, n_thresholds)
    counts = 1 + np.arange(ROWS) % 3
    weighted = binned(name, kernels(), n_thresholds, counts.astype(float))
    assert weighted == binned(name, twins, n_thresholds, counts.astype(float))
    assert (
        weighted[:3] == binned(name, twins, n_thresholds, rows=np.arange(ROWS).repeat(counts))[:3]
    )


@pytest.mark.parametrize("n_thresholds", [1, 9])
def test_a_flag_is_binned_as_any_other_two_values_are(n_thresholds, monkeypatch):
    quick = binned("flag", kernels(), n_thresholds)
    monkeypatch.setattr(twins, "encode_flag", lambda *_: False)
    assert quick == binned("flag", twins, n_thresholds)


def test_the_quick_calibration_agrees_with_the_judge_or_gives_up():
    random, answered = np.random.default_rng(0), 0
    for _ in range(300):
        totals = np.unique(random.integers(-40, 40, random.integers(1, 12))).astype(float)
        rows = random.integers(1, 10 ** random.integers(1, 6), len(totals))
        events = random.binomial(
            rows, 1 / (1 + np.exp(random.normal(2) - random.random() * totals))
        )
        if 0 < events.sum() < rows.sum():
            counts = judge.Histogram(totals, events.astype(float), (rows - events).astype(float))
            found = kernels().calibrate(*counts)
            if found[0] > 0:
                expected = *judge.calibrate(counts), judge.auc(counts)
                assert found[:2] == pytest.approx(expected[:2], rel=1e-3)
                assert found[2:] == pytest.approx(expected[2:], abs=1e-9)
                answered += 1
    assert answered > 50


NEAR_TWINS = ["x" * n for n in range(33)] + [f"{'x' * n}y{'x' * (31 - n)}" for n in range(32)]


@pytest.mark.parametrize(
    "texts",
    [
        NEAR_TWINS,
        [*NEAR_TWINS, "x" * 33],
        ["é", "日本", "a\0", "a", None],
        [None, ""],
        [f"code {number}" for number in range(1100)],
    ],
)
def test_texts_are_told_apart(texts):
    column = pd.array(texts * (2200 // len(texts)), "string[pyarrow]")[3:]
    cells = distinct_cells(column, kernels())
    assert len(set(cells.values)) == len(cells.values)
    assert (cells.counts() == cells._replace(sizes=None).counts()).all()
    assert cells.spread(cells.values, "", object).tolist() == column.fillna("").tolist()


def test_a_missing_cell_that_kept_its_bytes_is_missing():
    _, *buffers = pa.array(["first", "second", "first"], pa.large_string()).buffers()
    texts = pa.Array.from_buffers(pa.large_string(), 3, [pa.py_buffer(b"\x05"), *buffers])
    cells = distinct_cells(pd.arrays.ArrowExtensionArray(texts), kernels())
    assert cells.spread(cells.values, "").tolist() == ["first", "", "first"]


@pytest.mark.parametrize(
    ("low", "high", "cut"),
    [
        (1.018, 1.019, 1.018),
        (0.1 + 0.2, 0.5, 0.4),
        (64.2, 66.1, 65),
        (-0.3, 0.4, 0),
        (-2.57, -2.41, -2.5),
        (1234, 2345, 2000),
        (94.5, 101, 95),
    ],
)
def test_a_cut_is_the_shortest_number_between_its_neighbours(low, high, cut):
    assert shortest_cut(float(low), float(high)) == cut


@given(st.sets(st.floats(allow_nan=False, allow_infinity=False), min_size=2, max_size=2))
def test_a_short_cut_splits_the_rows_as_the_long_one_did(pair):
    low, high = sorted(pair)
    assert low <= shortest_cut(low, high) < high
