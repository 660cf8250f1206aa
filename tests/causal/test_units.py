import polars as pl
import pytest

from netlift.causal.units import codes_of


@pytest.mark.parametrize("repeats", [1, 1000])
@pytest.mark.parametrize("dtype", [pl.String, pl.Categorical])
def test_codes_follow_the_order_of_the_texts_with_null_last(dtype, repeats):
    texts = pl.Series(["é", "b", None, "B", "", "b"] * repeats, dtype=dtype)
    assert codes_of(texts).tolist() == [3, 2, 4, 1, 0, 2] * repeats
    assert not codes_of(texts.clear(len(texts))).any()
