"""Asking the judge: the cache, the budget, the notice, and all that can go wrong."""

import platform
import sys
import threading
from datetime import date

import polars as pl
import pytest

from netlift.core.errors import InputError, NetliftError
from netlift.judge import budget
from netlift.judge.exchanges import exchanges_of_texts
from netlift.judge.judge import Judge
from netlift.settings.config import parse_config
from netlift.settings.privacy import PrivacySettings
from tests.judge.servers import Raw, serving

ONE_BY_ONE = "concurrency = 1\nretries = 0\n"


def turns(count, models=("m",)):
    texts = [f"private turn {number}" for number in range(count)]
    return exchanges_of_texts(texts, [None] * count, PrivacySettings(), {}).with_columns(
        model=pl.Series([models[number % len(models)] for number in range(count)]),
        session_id=pl.lit("s"),
        file=pl.lit("day"),
    )


def label(cli, exchanges):
    return Judge(cli.home).label(exchanges, lambda _: None)["judged"].to_list()


def failure(cli, exchanges):
    with pytest.raises(NetliftError) as caught:
        label(cli, exchanges)
    assert "private" not in str(caught.value)
    return str(caught.value)


def test_each_turn_gets_its_own_answer_and_none_is_asked_twice(cli, server):
    cli.configure(server.settings())
    server.answer = lambda it: "failure" if int(it["user_said"][-1]) % 2 else "request"
    assert label(cli, pl.concat([turns(6), turns(6)])) == ["request", "failure"] * 6
    cli.home.empty_caches()
    cli.configure(server.settings("concurrency = 1\nclassify = 'all'"))
    assert label(cli, turns(8)) == ["request", "failure"] * 4
    assert len(server.requests) == 8
    stored = b"".join(path.read_bytes() for path in cli.path.rglob("*") if path.is_file())
    assert b"private" not in stored


def test_another_model_is_asked_afresh_with_its_own_parameters(cli, server):
    cli.configure(server.settings())
    label(cli, turns(1))
    cli.configure(server.settings("structured_output = false\nparameters = { seed = 1 }", "other"))
    label(cli, turns(1))
    first, second = server.requests
    assert (first["temperature"], first["response_format"]["type"]) == (0, "json_schema")
    assert (second["model"], set(second)) == ("other", {"model", "messages", "seed"})


def test_a_rate_limit_is_waited_out(cli, server):
    cli.configure(server.settings())
    answers = iter([Raw(429, headers={"Retry-After": "0.01"})] * 2 + ["other"])
    server.answer = lambda _: next(answers)
    assert label(cli, turns(1)) == ["other"]


@pytest.mark.parametrize(
    ("fault", "cause"),
    [
        (Raw(429, '{"error": {"message": "private"}}'), "rate limit"),
        (Raw(401, '{"error": {"message": "private", "param": "private text"}}'), "api_key_env"),
        (Raw(500, "private"), "HTTP 500"),
        (Raw(200, "<html>private"), "no chat completion"),
    ],
)
def test_a_failing_server_is_left_alone_and_no_answer_is_lost(cli, server, fault, cause):
    cli.configure(server.settings(ONE_BY_ONE))
    server.answer = lambda _: "other" if len(server.requests) <= 4 else fault
    assert cause in failure(cli, turns(20))
    assert len(server.requests) == 4 + 3
    server.answer = lambda _: "failure"
    assert sorted(label(cli, turns(20))) == ["failure"] * 16 + ["other"] * 4


def test_one_turn_that_times_out_holds_up_no_other(cli, server):
    cli.configure(server.settings("retries = 0\ntimeout_seconds = 2"))
    released = threading.Event()
    server.answer = lambda it: (it["user_said"][-1] != "0" or released.wait()) and "other"
    assert "timeout_seconds" in failure(cli, turns(9))
    released.set()
    assert len(Judge(cli.home).unanswered_tokens(turns(9))) == 1


def test_ctrl_c_keeps_the_answers_so_far(cli, server):
    def interrupt(_):
        raise KeyboardInterrupt

    cli.configure(server.settings(ONE_BY_ONE))
    with pytest.raises(KeyboardInterrupt):
        Judge(cli.home).label(turns(5), interrupt)
    assert len(Judge(cli.home).unanswered_tokens(turns(5))) == 4


def test_the_budget_holds_over_commands_until_the_next_day(cli, server, monkeypatch):
    cli.configure(server.settings("max_tokens_per_day = 3000"))
    server.tokens = 500
    for _ in range(2):
        assert "budget" in failure(cli, turns(9))
        assert len(server.requests) == 5
    monkeypatch.setattr(budget, "_today", lambda: date.max)
    assert label(cli, turns(9)) == ["confirm"] * 9
    assert len(server.requests) == 9


def test_the_budget_counts_what_the_server_reports_or_else_the_estimate(cli, server):
    cli.configure(server.settings(f"{ONE_BY_ONE}max_tokens_per_day = 9000"))
    server.tokens = None
    estimate = sum(Judge(cli.home).unanswered_tokens(turns(2)))
    label(cli, turns(2))
    assert budget.Budget(cli.home).left == 9000 - estimate < 8500
    server.tokens = 9000
    assert "budget" in failure(cli, turns(5))
    assert len(server.requests) == 3


def test_refusals_are_limited_for_each_model_and_then_stand(cli, server):
    cli.configure(server.settings("max_refused_share = 0.15"))
    server.answer = lambda it: "private, I can't say" if it["user_said"][-1] == "0" else "other"
    assert "2 of the judge's 10 answers on a were refused" in failure(cli, turns(20, "ab"))
    assert label(cli, turns(20)).count(None) == 2
    asked = len(server.requests)
    assert label(cli, turns(20)).count(None) == 2
    assert len(server.requests) == asked == 22


@pytest.mark.parametrize(
    ("answer", "cause"),
    [
        ("Sure!", "not one of the labels"),
        (None, "not one of the labels"),
        (Raw(400, '{"error": {"param": "temperature"}}'), "HTTP 400 for `temperature`"),
    ],
)
def test_a_judge_that_never_gives_a_label_is_soon_stopped(cli, server, answer, cause):
    cli.configure(server.settings(ONE_BY_ONE))
    server.answer = lambda _: answer
    assert cause in failure(cli, turns(50))
    assert len(server.requests) == 10


def test_a_request_does_not_describe_the_machine(cli, server):
    cli.configure(server.settings())
    label(cli, turns(1))
    [headers] = server.headers
    for fact in (platform.system(), platform.python_version(), "-Arch:"):
        assert fact.lower() not in headers.lower()


def test_only_the_named_key_is_sent(cli, server, monkeypatch):
    for name in ("API_KEY", "ADMIN_KEY", "ORG_ID", "PROJECT_ID"):
        monkeypatch.setenv(f"OPENAI_{name}", "meant-for-openai")
    monkeypatch.setenv(
        "OPENAI_CUSTOM_HEADERS", "X-Key: meant-for-openai\nAuthorization: meant-for-openai"
    )
    cli.configure(server.settings())
    label(cli, turns(1))
    cli.configure(server.settings("api_key_env = 'JUDGE_KEY'"))
    assert "JUDGE_KEY" in failure(cli, turns(2))
    monkeypatch.setenv("JUDGE_KEY", "the-right-one\n")
    label(cli, turns(2))
    assert "meant-for-openai" not in "".join(server.headers)
    assert "Bearer the-right-one\n" in server.headers[1]


def test_text_for_a_local_judge_goes_to_no_redirect_or_proxy(cli, server, monkeypatch):
    cli.configure(server.settings(ONE_BY_ONE))
    with serving() as elsewhere:
        monkeypatch.setenv("http_proxy", elsewhere.url.removesuffix("/v1"))
        monkeypatch.setenv("no_proxy", "")
        server.answer = lambda _: Raw(
            307, headers={"Location": f"{elsewhere.url}/chat/completions"}
        )
        assert "HTTP 307" in failure(cli, turns(1))
        assert elsewhere.requests == []


def command(script, more=""):
    return f"[judge]\nmodel = 'own'\ncommand = ['{sys.executable}', '-Sc', '{script}']\n{more}"


def test_a_command_reads_the_prompt_in_an_empty_folder_without_the_hashing_key(cli):
    is_apart = 'not os.listdir() and "NETLIFT_KEY" not in os.environ'
    answer = '"failure" if "turn 1" in sys.stdin.read() else "other"'
    cli.configure(command(f"import os, sys; print({is_apart} and ({answer}))"))
    assert label(cli, turns(3)) == ["other", "failure", "other"]


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        (command("import sys; sys.exit(sys.stdin.read())"), "status 1"),
        (command("import time; time.sleep(99)", "timeout_seconds = 0.1"), "0.1 seconds"),
        ("[judge]\nmodel = 'own'\ncommand = ['no-such-judge --key private']", "no-such-judge"),
    ],
)
def test_a_failing_command_is_named_and_not_quoted(cli, settings, cause):
    cli.configure(settings)
    assert cause in failure(cli, turns(1))


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ("classify = 'all'", "needs a judge"),
        ("url = 'http://localhost/v1'", "model must name"),
        ("url = 'localhost:11434'", "address such as"),
        ("url = 'http://localhost:port'", "address such as"),
        ("url = 'http://me:private@localhost/v1'", "api_key_env"),
        ("url = 'http://localhost/v1?key=private'", "api_key_env"),
        ("url = 'http://localhost/v1/chat/completions'", "base address"),
        ("url = 'http://localhost'\ncommand = ['a']", "not both"),
        ("model = 'a'\ncommand = ['./judge.sh']", "absolute path"),
        ("api_key_env = 'sk-private'", "not the key itself"),
        ("parameters.stream = true", "parameters.stream"),
    ],
)
def test_a_mistake_in_the_settings_is_named(settings, cause):
    with pytest.raises(InputError, match=cause) as caught:
        parse_config(f"[judge]\n{settings}")
    assert "private" not in str(caught.value)
