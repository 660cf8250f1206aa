"""The page and the terminal give one verdict on a model, and one banner on its alerts."""

from datetime import timedelta
from types import SimpleNamespace

import polars as pl
import pytest

from netlift.alerts.table import ALERTS
from netlift.queries.gaps import generations, pairwise_gaps
from netlift.queries.standings import Standings, significant_metrics
from netlift.report.wording import answer
from netlift.settings.models import ModelSettings
from netlift.warehouse.partitions import partition_key
from tests.report.building import FIRST_DAY, page_text

LAST_DAY = FIRST_DAY + timedelta(days=2)


def ranked(*ranges):
    return [
        {"model": "abc"[at], "rank": at + 1, "rank_best": best, "rank_worst": worst}
        | {"comparison_group": "abc"}
        for at, (best, worst) in enumerate(ranges)
    ]


def first_wins(a, b):
    ends = {"difference": 0.05, "difference_low": 0.01, "difference_high": 0.09}
    return {"better": a, "a_n": 30, "b_n": 40} | ends


@pytest.mark.parametrize(
    ("ranges", "settled"),
    [
        ([(1, 1), (2, 2), (3, 3)], {"ab", "ac", "bc"}),
        ([(1, 1), (2, 3), (2, 3)], {"ab", "ac"}),
        ([(1, 2), (1, 3), (2, 3)], {"ac"}),
        ([(1, 3), (1, 3), (1, 3)], set()),
    ],
)
def test_a_pair_is_marked_only_where_the_leaderboard_agrees(ranges, settled):
    gaps = pairwise_gaps(ranked(*ranges), first_wins)
    assert {a + b for (a, b), gap in gaps.items() if gap.verdict} == settled
    assert all(gap.is_unsettled != bool(gap.verdict) for gap in gaps.values())


def test_a_pair_is_not_marked_where_compare_names_no_winner():
    gaps = pairwise_gaps(ranked((1, 1), (2, 2)), lambda a, b: first_wins(None, b))
    assert (gaps["a", "b"].verdict, gaps["a", "b"].is_unsettled) == (None, False)


def test_a_worse_release_mirrors_its_cell_of_the_head_to_head():
    models = {"a": ModelSettings((), "f", FIRST_DAY), "b": ModelSettings((), "f", LAST_DAY)}
    [step] = generations(ranked((1, 1), (2, 2)), models, first_wins)
    gap = step.gap
    assert (gap.points, gap.low, gap.high, gap.counts) == (-0.05, -0.09, -0.01, (40, 30))
    assert gap.verdict == "worse"


def test_one_lucky_metric_in_twenty_gets_no_mark():
    rows = [{"metric": n, "p_value": p} for n, p in enumerate([0.001, 0.02, *[0.5] * 18])]
    assert significant_metrics(rows) == {0}


@pytest.mark.parametrize(
    ("units_needed", "words"), [(400, "is ahead so far, but"), (None, "does the most")]
)
def test_the_headline_names_no_winner_before_the_experiment_does(units_needed, words):
    figures = {"net_gain": 0.05, "net_gain_low": 0.01, "net_gain_high": 0.09, "observed": 0.8}
    facts = {"n": 90, "p_value": 0.5, "notes": [], "evidence": "randomized"}
    standings = Standings([row | figures | facts for row in ranked((1, 1), (2, 2))])
    trial = SimpleNamespace(units_needed=units_needed)
    assert answer(standings, FIRST_DAY, 20, [], [trial])[0].startswith(f"a {words}")


def with_alerts(cli, *alerts):
    shared = {"day": LAST_DAY, "onset": LAST_DAY, "state": "open", "kind": "drop", "cause": "model"}
    rows = [shared | {"alert_id": alert["message"], "p_value": 0.01} | alert for alert in alerts]
    pl.DataFrame(rows, ALERTS.schema).write_parquet(cli.path / partition_key("alerts", LAST_DAY))
    return page_text(cli, "--no-examples")


def test_the_alerts_of_one_regression_are_one_banner_and_the_headline_agrees(own_team):
    text = with_alerts(
        own_team,
        {"model": "closed", "message": "Its gain turned.", "kind": "negative_gain", "p_value": 0},
        {"model": "closed", "message": "First pass fell."},
        {"model": "closed", "message": "<b>Success</b> fell.", "p_value": 0.001},
        {"model": "closed", "message": "It came back.", "state": "recovered"},
    )
    assert text.count("Open alert.") == 1
    assert "Open alert. &lt;b&gt;Success&lt;/b&gt; fell. 2 more signs of it First pass" in text
    assert "It came back." not in text
    assert "closed led over this period, but has got worse since 3 Mar 2026." in text


def test_the_terminal_gives_the_same_verdict_and_one_line_for_a_regression(own_team):
    assert own_team("leaderboard").out.startswith("closed is best on overall")
    with_alerts(
        own_team,
        {"model": "closed", "message": "First pass fell."},
        {"model": "closed", "message": "Success fell.", "p_value": 0.001},
    )
    for command in (["leaderboard"], ["compare", "open-2", "closed"]):
        result = own_team(*command)
        assert result.out.startswith("closed led")
        assert "but has got worse since 2026-03-03." in " ".join(result.out.split())
        assert result.err.count("Alert:") == 1
        assert "Alert: Success fell. For 1 more sign of it: netlift check" in result.err
    for period in ("--to", LAST_DAY - timedelta(days=1)), ("--from", LAST_DAY):
        assert "got worse" not in " ".join(own_team("leaderboard", *period).out.split())
    assert "Alert:" not in own_team("compare", "open-2", "--split", LAST_DAY).err


def test_a_figure_that_counts_silence_as_acceptance_says_so(own_team):
    said = "a task with no reaction counts as accepted"
    assert said in " ".join(own_team("leaderboard", "--metric", "first_pass").out.split())
    assert said in page_text(own_team, "--no-examples")


def test_a_drop_that_is_not_the_leaders_own_leaves_the_headline_alone(own_team):
    text = with_alerts(
        own_team,
        {"model": "open-2", "message": "One fell."},
        {"model": "closed", "message": "It fell with the rest.", "cause": "environment"},
        {"model": None, "message": "The mix shifted.", "cause": "task_mix"},
    )
    assert text.count("Open alert.") == 3
    assert "closed does the most for your users." in text
