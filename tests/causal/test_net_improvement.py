import numpy as np
import polars as pl
import pytest
from polars.testing import assert_frame_equal

from netlift import InputError, net_improvement
from netlift.causal.columns import RESULT_SCHEMA

TRUTH = [0.1, 0.0, -0.1]
PUBLIC_SCHEMA = {name: kind for name, kind in RESULT_SCHEMA.items() if name != "notes"}

pytestmark = pytest.mark.filterwarnings("error")


def gains(rows):
    return rows.sort("model")["net_gain"].to_list()


def said(rows, words):
    return rows["note"].fill_null("").str.contains(words, literal=True).all()


@pytest.mark.parametrize("method", ["auto", "aipw", "ipw", "stratified", "matching"])
def test_each_estimator_undoes_confounding(sessions, method):
    rows = net_improvement(sessions(12_000, routing=0.7), covariates=["x", "z"], method=method)
    assert rows.schema == PUBLIC_SCHEMA
    assert rows["model"].to_list() == ["a", "b", "c"]
    assert gains(rows) == pytest.approx(TRUTH, abs=0.02)
    assert set(rows["evidence"]) == {"adjusted"}
    assert rows["imbalance_after"].max() < 0.1 < rows["imbalance_before"].max()


def test_raw_is_the_plain_mean_and_claims_nothing(sessions):
    frame = sessions(routing=1)
    rows = net_improvement(frame, covariates=["x"], method="raw").sort("model")
    means = frame.group_by("model").agg(pl.col("success").mean()).sort("model")["success"]
    assert rows["adjusted"].to_list() == pytest.approx(means.to_list())
    assert rows["observed"].to_list() == pytest.approx(means.to_list())
    assert rows["rank"][0] == 3
    assert set(rows["evidence"]) == {"descriptive"}


@pytest.mark.parametrize(
    "hardness",
    [lambda x, z: np.sign(x * z), lambda x, z: np.sin(3 * x), lambda x, z: 2 * (x > 1) * (z > 0)],
)
def test_confounding_need_not_be_linear_or_additive(sessions, hardness):
    frame = sessions(15_000, routing=0.9, hardness=hardness)
    assert gains(net_improvement(frame, covariates=["x", "z"])) == pytest.approx(TRUTH, abs=0.02)


def test_a_text_covariate_with_many_levels_is_adjusted_for(sessions):
    frame = sessions(10_000, routing=0.7).with_columns(repo=(pl.col("x").rank() // 100).cast(str))
    assert gains(net_improvement(frame, covariates=["repo"])) == pytest.approx(TRUTH, abs=0.02)


def test_the_columns_agree_with_each_other(sessions):
    rows = net_improvement(sessions(), covariates=["x"], cluster="user")
    baseline = rows["adjusted"].mean()
    assert rows["baseline"].to_list() == pytest.approx([baseline] * 3)
    assert rows["net_gain"].to_list() == pytest.approx((rows["adjusted"] - baseline).to_list())
    assert rows["net_rate"].to_list() == pytest.approx((rows["net_gain"] / baseline).to_list())
    for name in ("observed", "adjusted", "net_gain", "net_rate"):
        assert ((rows[f"{name}_low"] < rows[name]) & (rows[name] < rows[f"{name}_high"])).all()
    assert (rows["anytime_low"] < rows["net_gain_low"]).all()
    assert rows.select("rank", "rank_best", "rank_worst").rows() == [(1,) * 3, (2,) * 3, (3,) * 3]


def test_logged_propensities_suffice_without_covariates(sessions):
    rows = net_improvement(sessions(12_000, routing=0.7), propensity="p")
    assert gains(rows) == pytest.approx(TRUTH, abs=0.025)
    assert set(rows["evidence"]) == {"randomized"}
    assert rows["note"].null_count() == 3


@pytest.mark.parametrize("uncertainty", ["analytic", "bootstrap", "permutation"])
def test_results_do_not_depend_on_row_order(sessions, uncertainty):
    frame, settings = sessions(600), {"covariates": ["x"], "uncertainty": uncertainty}
    shuffled = frame.sample(fraction=1, shuffle=True, seed=1)
    rows = net_improvement(frame, **settings)
    assert_frame_equal(rows, net_improvement(shuffled, **settings), check_exact=True)
    assert rows["p_value"][0] < 0.05 < rows["p_value"][1]


def test_any_scale_of_outcome_gives_the_same_answer(sessions):
    frame = sessions().with_columns(cost=1e6 + 500 * pl.col("success"))
    plain = net_improvement(frame, covariates=["x"])
    scaled = net_improvement(frame, "cost", covariates=["x"], higher_is_better=False)
    assert scaled["model"].to_list() == ["c", "b", "a"]
    for name in ("net_gain", "net_gain_low"):
        expected = (500 * plain[name].reverse()).to_list()
        assert scaled[name].to_list() == pytest.approx(expected, abs=0.01)


def test_outcomes_missing_by_covariate_do_not_shift_the_level(sessions):
    frame = sessions(20_000)
    is_seen = (pl.col("x") < 0) | (pl.col("model") != "a") | (pl.col("z") > 0.3)
    rows = net_improvement(frame.with_columns(pl.when(is_seen).then("success")), covariates=["x"])
    assert gains(rows) == pytest.approx(TRUTH, abs=0.02)
    assert rows["observed"][0] > rows["adjusted"][0] + 0.05
    assert rows["coverage"].to_list() == pytest.approx([0.69, 1, 1], abs=0.02)
    assert said(rows, "coverage differs")
    assert rows["gain_if_missing_low"][0] < 0 < rows["gain_if_missing_high"][0]


def test_repeating_a_cluster_adds_no_certainty(sessions):
    frame = sessions(600).with_row_index()
    once = net_improvement(frame, cluster="index")
    tenfold = net_improvement(pl.concat([frame] * 10), cluster="index")
    assert tenfold["net_gain_se"].to_list() == pytest.approx(
        once["net_gain_se"].to_list(), rel=0.03
    )


def test_few_users_are_adjusted_for_and_named(sessions):
    frame = sessions(routing=1, hardness=lambda x, z: np.sign(x))
    rows = net_improvement(frame.with_columns(user=pl.col("x") > 0), cluster="user")
    assert gains(rows) == pytest.approx(TRUTH, abs=0.035)
    assert said(rows, "these users only")


@pytest.mark.parametrize("covariate", ["z", "user"])
def test_harsh_users_who_favour_a_model_do_not_sink_it(sessions, covariate):
    frame = sessions(9000, routing=0.7).with_columns(user=pl.col("x").rank() // 150)
    rows = net_improvement(frame, covariates=[covariate], cluster="user")
    assert gains(rows) == pytest.approx(TRUTH, abs=0.025)
    assert said(rows, "Adjusted for the user")


def test_shared_tasks_are_compared_within_the_task():
    random = np.random.default_rng(0)
    task, arm = np.repeat(np.arange(200), 3), np.tile(np.arange(3), 200)
    score = task / 20 - arm / 10 + random.normal(0, 0.1, 600)
    frame = pl.DataFrame({"task": task, "model": np.array(["a", "b", "c"])[arm], "success": score})
    rows = net_improvement(frame.filter((task < 100) | (arm > 0)), task="task")
    assert gains(rows) == pytest.approx(TRUTH, abs=0.02)
    assert rows.select("method", "evidence").unique().rows() == [("paired", "paired")]
    assert 0.004 < rows["net_gain_se"].min() < rows["net_gain_se"].max() < 0.01


def test_a_model_launched_midway_is_compared_from_then_on(sessions):
    frame = sessions(9000, hardness=lambda x, z: x + np.linspace(1.5, -1.5, len(x)))
    frame = frame.filter((pl.col("model") != "c") | (pl.col("day") >= 15))
    rows = net_improvement(frame, covariates=["x", "day"])
    assert gains(rows) == pytest.approx(TRUTH, abs=0.025)
    assert rows["share_kept"].to_list() == pytest.approx([0.5, 0.5, 1], abs=0.03)


@pytest.mark.parametrize("strays", [0, 3])
@pytest.mark.parametrize("covariate", ["day", "harness"])
def test_models_that_never_ran_together_are_only_described(sessions, covariate, strays):
    is_late = (pl.col("day") >= 15) ^ (pl.int_range(pl.len()) < strays)
    frame = sessions().with_columns(
        model=is_late.replace_strict({False: "old", True: "new"}, return_dtype=pl.String),
        harness=(pl.col("day") >= 15).cast(pl.String),
    )
    rows = net_improvement(frame, covariates=["x", covariate])
    assert set(rows["evidence"]) == {"descriptive"}
    assert rows["rank"].null_count() == rows["net_gain"].null_count() == 2
    assert said(rows, covariate)


def test_a_model_that_met_only_part_of_the_group_is_told_which(sessions):
    absent = pl.when(pl.col("day") < 12).then(pl.lit("c")).otherwise(pl.lit("a"))
    rows = net_improvement(sessions().filter(pl.col("model") != absent), covariates=["day"])
    assert rows["comparison_group"].to_list() == ["b, c", "b, c", None]
    assert rows["note"][2].startswith("It overlaps with b,")


def test_each_harness_gets_its_own_group(sessions):
    harness = (pl.col("z") > 0).cast(pl.String)
    frame = sessions(6000).with_columns(harness=harness, model=harness + pl.col("model"))
    rows = net_improvement(frame, covariates=["x", "harness"])
    assert rows["rank"].to_list() == [1, 2, 3, 1, 2, 3]
    assert rows["comparison_group"].n_unique() == 2


def test_a_handful_of_sessions_is_left_out_of_the_baseline(sessions):
    frame = sessions()
    rare = frame.head(5).with_columns(model=pl.lit("rare"), success=1.0)
    rows = net_improvement(pl.concat([rare, frame]), covariates=["x"])
    assert rows["rank"].to_list() == [1, 2, 3, None]
    assert rows["observed_low"][3] == pytest.approx(0.566, abs=0.001)
    assert rows["baseline"][0] == pytest.approx(0.55, abs=0.02)


@pytest.mark.parametrize("covariates", [[], ["x"]])
def test_lost_traffic_is_a_sample_ratio_mismatch(sessions, covariates):
    frame = sessions(9000, routing=0.6).filter((pl.col("model") != "a") | (pl.col("z") > -0.4))
    rows = net_improvement(frame, propensity="p", covariates=covariates)
    assert gains(rows) == pytest.approx(TRUTH, abs=0.03)
    assert said(rows, "Sample ratio mismatch")
    assert set(rows["evidence"]) == {"adjusted"}
    assert rows["sample_ratio_p"].min() < 1e-4


def test_an_absent_arm_is_noticed(sessions):
    rows = net_improvement(sessions().filter(pl.col("model") != "b"), propensity="p")
    assert said(rows, "is absent")


@pytest.mark.parametrize(
    ("change", "reason"),
    [
        (lambda frame: frame.with_columns(model=pl.lit("a")), "only model"),
        (lambda frame: frame.head(1), "only model"),
        (lambda frame: frame.head(12), "Too few sessions"),
        (lambda frame: frame.with_columns(success=1), "constant"),
        (lambda frame: frame.with_columns(success=0), "constant"),
        (lambda frame: frame.with_columns(success=7.5), "constant"),
        (lambda frame: frame.with_columns(success=None), "outcome observed"),
    ],
)
def test_degenerate_data_get_a_reason_and_no_false_certainty(sessions, change, reason):
    rows = net_improvement(change(sessions(300)), covariates=["x"], cluster="user")
    assert said(rows, reason)
    assert rows["rank"].null_count() == len(rows)
    assert not (rows["observed_low"] == rows["observed_high"]).any()
    assert not rows.select(pl.any_horizontal(pl.col(pl.Float64).is_nan().any())).item()


def test_all_successes_against_all_failures_still_has_a_width():
    rows = net_improvement(pl.DataFrame({"model": ["a", "b"] * 40, "success": [True, False] * 40}))
    assert rows["net_gain"].to_list() == pytest.approx([0.5, -0.5])
    assert rows["net_gain_low"][0] < 0.48


def test_a_baseline_of_zero_has_no_net_rate(sessions):
    rows = net_improvement(sessions().with_columns(pl.col("success") - pl.col("success").mean()))
    assert rows["net_rate"].null_count() == 3
    assert said(rows, "baseline")


def test_fifty_equal_models_are_not_told_apart():
    random = np.random.default_rng(0)
    frame = pl.DataFrame({"model": np.arange(5000) % 50, "success": random.random(5000) < 0.5})
    rows = net_improvement(frame)
    assert rows["rank"].to_list() == list(range(1, 51))
    assert rows["p_value"].min() > 0.01
    assert rows["rank_worst"].min() > 45


def test_awkward_covariates_are_taken_as_they_come(sessions):
    frame = sessions(routing=0.7).with_columns(
        empty=None,
        constant=1,
        holes=pl.when(pl.col("z") > 0).then("x").otherwise(float("nan")),
        wild=pl.when(pl.col("z") > 3).then(1e30).otherwise("z"),
        unique=pl.int_range(pl.len()).cast(pl.String),
        when=pl.col("day").cast(pl.Date),
        kind=(pl.col("z") > 1).cast(pl.String).cast(pl.Categorical),
    )
    names = ["x", "empty", "constant", "holes", "wild", "unique", "when", "kind"]
    assert gains(net_improvement(frame, covariates=names)) == pytest.approx(TRUTH, abs=0.035)


def test_an_empty_frame_has_no_rows(sessions):
    assert net_improvement(sessions().clear()).shape == (0, len(PUBLIC_SCHEMA))


@pytest.mark.parametrize(
    ("column", "arguments", "cause"),
    [
        (pl.lit(0.0).alias("p"), {"propensity": "p"}, "above 0"),
        (pl.lit(1.2).alias("p"), {"propensity": "p"}, "at most 1"),
        (pl.lit("yes").alias("success"), {}, "numeric"),
        (pl.lit(float("inf")).alias("success"), {}, "infinite"),
        (pl.col("x"), {"covariates": ["nope"]}, "no column 'nope'"),
        (pl.col("x"), {"covariates": ["success"]}, "cannot be a covariate"),
        (pl.col("x"), {"method": "magic"}, "no method 'magic'"),
        (pl.col("x"), {"seed": -1}, "seed"),
        (pl.col("x"), {"covariates": None}, "list of column names"),
    ],
)
def test_bad_input_names_its_cause(sessions, column, arguments, cause):
    with pytest.raises(InputError, match=cause):
        net_improvement(sessions(100).with_columns(column), **arguments)


def test_an_outcome_that_is_constant_where_observed_gives_no_nan():
    frame = pl.DataFrame(
        {"model": ["a", "b"] * 150, "success": [1.0, 1.0, None] * 100, "size": range(300)}
    )
    rows = net_improvement(frame, covariates=["size"])
    assert rows["observed"].to_list() == [1.0, 1.0]
    assert not any(
        rows[name].is_nan().any() for name in rows.columns if rows[name].dtype.is_float()
    )


def test_another_kind_of_frame_is_named_by_its_library():
    with pytest.raises(InputError, match=r"not a numpy\.ndarray"):
        net_improvement(np.zeros((3, 2)))


def test_a_duration_is_adjusted_for_as_a_number(sessions):
    frame = sessions(routing=0.7).with_columns(x=(pl.col("x") * 1000).cast(pl.Duration("ms")))
    assert gains(net_improvement(frame, covariates=["x"])) == pytest.approx(TRUTH, abs=0.04)


def test_numbers_read_as_text_do_not_pass_for_an_adjustment(sessions):
    frame = sessions(600, routing=0.7).with_columns(pl.col("x", "day").cast(pl.String))
    rows = net_improvement(frame, covariates=["x", "day"])
    assert said(rows, "Most values of 'x' occur once")
    assert not said(rows, "'day'")


def test_a_launch_with_logged_propensities_asks_for_the_date(sessions):
    is_early = pl.col("day") < 15
    frame = sessions().filter(~is_early | (pl.col("model") != "a"))
    frame = frame.with_columns(p=pl.when(is_early).then(0.5).otherwise("p"))
    assert said(net_improvement(frame, propensity="p"), "give the date")
    assert set(net_improvement(frame, propensity="p", covariates=["day"])["evidence"]) == {
        "randomized"
    }


@pytest.mark.parametrize("form", ["%Y-%m-%dT%H:%M:%SZ", "%Y-%m-%d %H:%M:%S%.f", "%+"])
def test_timestamps_given_as_text_are_adjusted_for_as_times(sessions, form):
    seconds = (1_772_000_000 + pl.col("x") * 500_000).cast(pl.Int64)
    times = pl.from_epoch(seconds).dt.replace_time_zone("UTC").dt.strftime(form)
    rows = net_improvement(sessions(routing=0.7).with_columns(at=times), covariates=["at"])
    assert gains(rows) == pytest.approx(TRUTH, abs=0.04)
