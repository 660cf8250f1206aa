from collections import Counter

import pytest

from netlift import InputError, assign


def test_keys_are_spread_by_weight_and_told_their_propensity():
    drawn = Counter(assign(key, {"a": 3, "b": 1, "off": 0}) for key in range(8000))
    assert set(drawn) == {("a", 0.75), ("b", 0.25)}
    assert drawn["a", 0.75] / 8000 == pytest.approx(0.75, abs=0.015)


def test_a_key_keeps_its_model_whatever_the_order_of_the_weights():
    for key in range(100):
        assert assign(key, {"a": 1, "b": 1}) == assign(str(key), {"b": 5, "a": 5})


def test_a_new_model_moves_keys_only_to_itself():
    for key in range(300):
        before = assign(key, {"a": 1, "b": 1}).model
        assert assign(key, {"a": 1, "b": 1, "new": 1}).model in (before, "new")


def test_a_salt_draws_afresh():
    weights = {"a": 1, "b": 1}
    same = sum(assign(key, weights) == assign(key, weights, salt="2") for key in range(1000))
    assert 440 < same < 560


@pytest.mark.parametrize(
    ("key", "weights"),
    [(None, {"a": 1}), ("", {"a": 1}), ("k", {}), ("k", {"a": -1}), ("k", {"a": float("nan")})],
)
def test_bad_input_is_refused(key, weights):
    with pytest.raises(InputError):
        assign(key, weights)
