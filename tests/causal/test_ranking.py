from datetime import date

import numpy as np
import polars as pl
import pytest
from polars.testing import assert_frame_equal

from benchmarks.estimation_worlds import simulate, with_every_metric
from netlift import InputError
from netlift.causal.columns import RESULT_COLUMNS
from netlift.causal.head_to_head import compare, compare_periods
from netlift.causal.ranking import rank_all_scopes, rank_segments
from netlift.settings.config import Config, parse_config

pytestmark = pytest.mark.filterwarnings("error")


def rank(segments, metric="task_success", config=Config(), **scope):  # noqa: B008
    return rank_segments(segments, config, metrics=[metric], **scope).sort("model")


@pytest.mark.parametrize("sessions", [1, 40, 400])
def test_stored_rows_keep_their_contract(sessions):
    rows = rank_all_scopes(with_every_metric(simulate("launch", sessions, 0), 0), Config())
    assert not rows.select("task_type", "metric", "model").is_duplicated().any()
    for name, column in RESULT_COLUMNS.items():
        values = rows[name].drop_nulls()
        assert column.nullable or len(values) == len(rows), name
        assert column.minimum is None or (values >= column.minimum).all(), name
        assert column.maximum is None or (values <= column.maximum).all(), name
        assert column.values is None or set(values) <= set(column.values), name
    assert rows.filter(pl.col("rank").is_null())["note"].null_count() == 0


def test_a_result_depends_on_neither_row_order_nor_the_other_metrics(segments):
    together = rank_segments(segments.reverse(), Config()).filter(metric="overall").sort("model")
    assert_frame_equal(together, rank(segments, "overall"), check_exact=True)


def test_nothing_to_rank_gives_no_rows(segments):
    assert rank_all_scopes(segments.clear(), Config()).is_empty()
    assert rank_all_scopes(
        segments.with_columns(model=pl.lit(None, pl.String)), Config()
    ).is_empty()


def test_overall_is_the_weighted_mean_of_the_gains(segments):
    weights = {
        "first_pass": 0.3,
        "task_success": 0.3,
        "steerability": 0.2,
        "shell_reliability": 0.2,
    }
    rows = rank_segments(segments, Config(), metrics=["overall", *weights]).sort("model")
    expected = sum(weight * rows.filter(metric=m)["net_gain"] for m, weight in weights.items())
    assert rows.filter(metric="overall")["net_gain"].to_list() == pytest.approx(expected.to_list())


def test_overall_counts_the_covariance_and_flips_faults(segments):
    config = parse_config("metrics.profiles.mine = {task_success = 1, timeout_rate = 1}")
    mirrored = segments.with_columns(timeout_rate=1 - pl.col("task_success"))
    overall, alone = rank(mirrored, "overall", config, profile="mine"), rank(mirrored)
    for name in ("observed", "adjusted", "net_gain", "net_gain_se"):
        assert overall[name].to_list() == pytest.approx(alone[name].to_list(), rel=0.01)


def test_a_metric_that_one_model_lacks_is_dropped_for_all(segments):
    lacking = segments.with_columns(pl.when(pl.col("model") != "m2").then("shell_reliability"))
    rows = rank(lacking, "overall")
    assert rows["rank"].null_count() == 0
    assert rows["note"].str.contains("Dropped from overall .* shell_reliability").all()


def test_a_metric_that_never_varies_keeps_its_weight(segments):
    config = parse_config("metrics.profiles.mine = {task_success = 1, timeout_rate = 1}")
    rows = rank(segments.with_columns(timeout_rate=0.0), "overall", config, profile="mine")
    assert rows["adjusted"].to_list() == pytest.approx(
        (rank(segments)["adjusted"] / 2 + 0.5).to_list()
    )


def test_spending_that_never_varies_is_not_ranked(segments):
    same = segments.with_columns(turns_to_success_numerator=2.0, turns_to_success_denominator=1.0)
    assert rank(same, "turns_to_success")["note"].str.contains("constant").all()


def test_spending_is_a_ratio_of_totals_and_lower_is_better(segments):
    spent = segments.with_columns(
        cost_to_success_numerator=pl.when(model="m0").then(3.0).otherwise(1.0),
        cost_to_success_denominator="task_success",
    )
    rows, success = rank(spent, "cost_to_success"), rank(spent)
    for name in ("observed", "adjusted"):
        expected = np.array([3, 1, 1, 1]) / success[name].to_numpy()
        assert rows[name].to_list() == pytest.approx(expected, rel=0.01)
    assert rows["rank"][0] == 4


def test_a_conditional_metric_says_so(segments):
    assert rank(segments, "correction_uptake")["note"].str.contains("conditional").all()


def test_sampling_weights_restore_the_mix_of_tasks(segments):
    is_chat = pl.col("task_type") == "chat"
    marked = segments.with_columns(first_pass=is_chat * 1.0)
    sampled = marked.filter(is_chat | (pl.int_range(pl.len()) % 3 == 0))
    weighted = sampled.with_columns(sampling_weight=pl.when(is_chat).then(1.0).otherwise(3.0))
    assert rank(weighted, "first_pass")["baseline"][0] == pytest.approx(0.2, abs=0.02)
    assert rank(sampled, "first_pass")["baseline"][0] > 0.4


def test_balanced_weighs_every_task_type_alike(segments):
    marked = segments.with_columns(first_pass=(pl.col("task_type") == "chat") * 1.0)
    balanced = rank(marked, "first_pass", task_type="balanced")
    assert balanced["baseline"][0] == pytest.approx(1 / 3, abs=0.01)


def test_a_task_type_called_balanced_is_still_a_task_type(segments):
    renamed = segments.head(60).with_columns(pl.col("task_type").replace("chat", "balanced"))
    rows = rank_all_scopes(renamed, Config()).filter(task_type="balanced", metric="task_success")
    assert rows["n"].sum() == len(renamed.filter(task_type="balanced"))


def test_only_first_segments_count_as_randomized():
    first = simulate("randomized", 2000, 0).segments
    rescues = first.head(600).with_columns(
        pl.col("segment_id") + "b", is_first_segment=False, model=pl.lit("m0"), task_success=0.0
    )
    rows = rank(pl.concat([first, rescues]))
    assert set(rows["evidence"]) == {"randomized"}
    assert rows["net_gain"].to_list() == pytest.approx(rank(first)["net_gain"].to_list())


def test_an_attribute_can_be_ranked_in_place_of_the_model(segments):
    moved = segments.with_columns(
        attributes=pl.format('{{"prompt": "{}"}}', "model"), model=pl.lit("only")
    )
    assert rank(moved, by="prompt")["net_gain"].to_list() == rank(segments)["net_gain"].to_list()
    with pytest.raises(InputError, match=r"attribute 'effort'.*prompt"):
        rank(moved, by="effort")


def test_an_attribute_that_labels_the_model_is_part_of_the_result(segments):
    rows = rank(segments.with_columns(attributes=pl.format('{{"endpoint": "{}"}}', "model")))
    assert rows["net_gain"].to_list() == rank(segments)["net_gain"].to_list()
    assert rows["note"].str.contains("own attributes.endpoint, which is part of the result").all()


def test_an_attribute_that_may_have_chosen_the_model_blocks_ranking_until_ignored(segments):
    routed = segments.with_columns(attributes=pl.format('{{"tier": "{}"}}', "model"))
    assert rank(routed)["note"].str.contains('ignored_covariates = ["tier"]', literal=True).all()
    config = parse_config('estimation.ignored_covariates = ["tier"]')
    assert rank(routed, config=config)["rank"].null_count() == 0


def test_two_classifier_versions_never_share_a_ranking(segments):
    is_new = pl.col("day") > date(2026, 3, 14)
    mixed = segments.with_columns(classifier_version=is_new.cast(pl.String))
    assert rank(mixed)["n"].sum() == len(segments.filter(is_new))


def test_time_decay_follows_the_recent_level(segments):
    is_late = pl.col("day") > date(2026, 3, 14)
    changed = segments.with_columns(pl.when(is_late).then("first_pass").otherwise(0.0))
    config = parse_config("estimation.half_life_days = 2")
    assert rank(changed, "first_pass", method="ipw")["baseline"][0] < 0.35
    assert rank(changed, "first_pass", config, method="ipw")["baseline"][0] > 0.5


def test_narrowing_an_experiment_is_no_sample_ratio_mismatch():
    rows = rank(simulate("randomized", 2000, 0).segments, among=["m0", "m3"])
    assert rows.select("model", "evidence", "note").rows() == [
        ("m0", "randomized", None),
        ("m3", "randomized", None),
    ]


def test_compare_gives_the_difference_and_who_is_better(world, segments):
    rows = {row["metric"]: row for row in compare(segments, Config(), "m3", "m0").to_dicts()}
    success = rows["task_success"]
    assert success["difference"] == pytest.approx(success["a_value"] - success["b_value"])
    truth = world.true_gains["m3"] - world.true_gains["m0"]
    assert success["difference_low"] < truth < success["difference_high"]
    assert (rows["overall"]["better"], rows["timeout_rate"]["better"]) == ("m0", "m3")


def test_a_harder_mix_of_tasks_is_not_a_decline():
    segments = simulate("randomized", 24_000, 0).segments.filter(model="m0")
    split = date(2026, 3, 15)
    is_hard, is_late = pl.col("opener_characters") > 150, pl.col("day") >= split
    shifted = segments.filter((is_hard == is_late) | (pl.int_range(pl.len()) % 3 == 0))
    scope = {"metrics": ["task_success"]}
    assert compare_periods(shifted, Config(), split, method="raw", **scope)["better"][0] == "before"
    adjusted = compare_periods(shifted, Config(), split, **scope).row(0, named=True)
    assert adjusted["difference_low"] < 0 < adjusted["difference_high"]
