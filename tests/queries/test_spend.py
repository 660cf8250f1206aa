import csv
import io
import json
from datetime import timedelta

import polars as pl
import pyarrow as pa
import pytest

from netlift.cli import building
from netlift.core.formatting import money
from netlift.queries import spending_rows
from netlift.warehouse.partitions import partition_key
from tests.report.building import FIRST_DAY, built_home, logged, replied, said

OPUS, HAIKU = "claude-opus-4-6", "claude-haiku-4-5"
SECOND_DAY = FIRST_DAY + timedelta(1)
UP, DOWN = ({"role": "feedback", "feedback": kind} for kind in ("up", "down"))
ASK = said("tidy the notes")


def spent(model=OPUS, **more):
    """$0.50 on Opus, and $0.10 on Haiku."""
    return replied("Done.", model, input_tokens=100_000, output_tokens=0, **more)


EVENTS = [
    *logged("clean", [ASK, spent(), spent(HAIKU, agent_id="x"), UP], user_id="ann"),
    *logged("redone", [ASK, spent(), DOWN, spent(), UP], user_id="bob", project="/src/shop"),
    *logged("given-up", [ASK, spent(), DOWN], SECOND_DAY, user_id="bob"),
    *logged("local", [ASK, spent("=mine"), UP], SECOND_DAY),
    *logged(
        "overnight",
        [ASK | {"timestamp": "2026-03-01T23:59:00Z"}, spent(timestamp="2026-03-02T00:01:00Z")],
    ),
]


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    return built_home(tmp_path_factory.mktemp("spend"), EVENTS)


@pytest.fixture
def home(built):
    yield built
    built.configure("")


def rows(home, *options):
    return json.loads(home("spend", "--format", "json", *options).out)


def flat(text):
    return " ".join(text.split())


@pytest.mark.parametrize("grouping", ["day", "model", "user", "project", "session"])
def test_every_breakdown_adds_up_to_the_same(home, grouping):
    found = rows(home, "--by", grouping)
    totals = [sum(row[name] or 0 for row in found) for name in ("cost", "tokens", "unpriced_calls")]
    assert totals == pytest.approx([2.6, 700_000, 1])
    assert {row["currency"] for row in found} == {"USD"}


def test_a_subagent_counts_for_its_own_model_and_no_price_is_null(home):
    found = [(row["model"], row["cost"]) for row in rows(home)]
    assert found == [(OPUS, 2.5), (HAIKU, 0.1), ("=mine", None)]


def test_a_call_counts_on_its_own_day(home):
    assert [row["cost"] for row in rows(home, "--by", "day")] == [1.6, 1.0]
    assert rows(home, "--from", SECOND_DAY)[0]["cost"] == 1.0
    assert rows(home, "--to", FIRST_DAY)[0]["cost"] == 1.5
    assert rows(home, "--by", "day", "--limit", 1)[0]["day"] == str(SECOND_DAY)
    assert rows(home, "--to", "2025-01-01") == []
    assert "No stored call" in home("spend", "--from", "2026-06-01").out


def test_the_table_gives_tasks_rework_and_what_the_cost_leaves_out(home):
    out = flat(home("spend").out)
    assert "over $2.60" in out
    assert "cost $0.87 on average, and $0.60 at the median (3 tasks;" in out
    assert "took 19% of what tasks cost: $0.50, in 1 of 4 tasks" in out
    assert "not a subscription's bill" in out
    assert "No price is known for =mine" in out
    assert "The figures on tasks leave out 1 of 5 tasks, with no price." in out


def test_a_run_ends_with_the_spending(home, capsys):
    building.show_spending(home.home)
    assert "over $2.60" in capsys.readouterr().out


def test_csv_is_only_data_and_keeps_text_inert(home):
    result = home("spend", "--format", "csv")
    found = list(csv.DictReader(io.StringIO(result.out)))
    assert [row["model"] for row in found] == [OPUS, HAIKU, "'=mine"]
    assert float(found[0]["rework_share"]) == pytest.approx(0.5 / 2.6)
    assert "subscription" in result.err


@pytest.mark.parametrize(
    ("pricing", "total", "note"),
    [
        ("currency = 'USD'", 1.1, f"Your own prices, in USD, are used for {OPUS}"),
        ("currency = 'EUR'", 1.0, f"{HAIKU}, whose list price of $0.10 is not added to EUR"),
        ("", 1.0, 'set currency = "USD"'),
    ],
)
def test_a_new_price_shows_at_once_and_is_never_added_across_currencies(home, pricing, total, note):
    home.configure(f"[models.{OPUS}]\nprices = {{ input = 2, output = 2 }}\n[pricing]\n{pricing}")
    assert sum(row["cost"] or 0 for row in rows(home)) == pytest.approx(total)
    result = home("spend")
    assert note in flat(result.out)
    assert "finished task" not in result.out and "Run: netlift run" in result.err


def test_a_price_with_no_rate_for_cached_input_is_pointed_out(tmp_path):
    steps = [ASK, spent(cached_tokens=90_000), spent(HAIKU), UP]
    home = built_home(tmp_path, logged("cached", steps))
    prices = "models.{}.prices = {{ input = 2, output = 2{} }}\n"
    home.configure(prices.format(OPUS, "") + prices.format(HAIKU, ""))
    assert f"Cached input pays the full price for {OPUS}." in flat(home("spend").out)
    home.configure(prices.format(OPUS, ", cached_input = 2"))
    assert "Cached input" not in home("spend").out


def test_a_price_under_a_name_that_nearly_matches_is_pointed_out(home):
    home.configure("models.claude-opus-46.prices = { input = 2, output = 2 }")
    assert f"prices for claude-opus-46 do not apply to {OPUS}" in flat(home("spend").out)


def test_spending_covers_the_sessions_that_sampling_leaves_out(tmp_path):
    events = [event for n in range(6) for event in logged(f"s{n}", [ASK, spent(), UP])]
    (row,) = rows(built_home(tmp_path, events, "metrics.max_sessions_per_day = 2"))
    assert (row["cost"], row["tasks"], row["task_cost"]) == (3.0, 2, 3.0)


def test_only_a_day_that_changed_is_read_again(tmp_path, monkeypatch):
    cli = built_home(tmp_path, EVENTS)
    before, read = rows(cli), []
    chunks = spending_rows.event_chunks
    monkeypatch.setattr(
        spending_rows, "event_chunks", lambda *given: read.extend(given[1]) or chunks(*given)
    )
    assert (rows(cli), read) == (before, [])
    day = cli.path / f"warehouse/events/{SECOND_DAY}.parquet"
    pl.read_parquet(day).head(0).write_parquet(day)
    assert (rows(cli)[0]["cost"], read) == (2.0, [SECOND_DAY])
    (cli.home.cache_dir / "spending.parquet").write_bytes(b"damaged")
    assert rows(cli)[0]["cost"] == 2.0


def test_days_that_are_erased_while_they_are_summed_leave_no_sums(tmp_path, monkeypatch):
    home = built_home(tmp_path, EVENTS).home
    chunks = spending_rows.event_chunks

    def read_and_erase(*given):
        yield from chunks(*given)
        home.store.delete(partition_key("events", SECOND_DAY))
        home.empty_caches()

    home.empty_caches()
    monkeypatch.setattr(spending_rows, "event_chunks", read_and_erase)
    assert "given-up" in spending_rows.spending_rows(home)["session_id"]
    assert not (home.cache_dir / "spending.parquet").exists()


def test_the_sums_do_not_keep_the_events_in_memory(tmp_path, monkeypatch):
    home = built_home(tmp_path, EVENTS).home
    chunks, sizes = spending_rows.event_chunks, []

    def many_times_over(*given):
        for events in chunks(*given):
            stored = events.to_arrow(compat_level=pl.CompatLevel.oldest())
            sizes.append(5_000 * stored.nbytes)
            yield pl.DataFrame(pa.concat_tables([stored] * 5_000).combine_chunks())

    monkeypatch.setattr(spending_rows, "event_chunks", many_times_over)
    before = pa.total_allocated_bytes()
    sums = spending_rows.spending_rows(home)
    assert sums["calls"].sum() == 7 * 5_000
    assert pa.total_allocated_bytes() - before < sum(sizes) / 100


def test_money_names_its_currency_and_hides_no_small_amount():
    shown = [money(1234.5, "USD"), money(0.00042, "EUR"), money(0, None), money(None, "USD")]
    assert shown == ["$1,234.50", "0.00042 EUR", "0.00", "-"]
