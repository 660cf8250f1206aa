import pandas as pd
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from benchmarks.shell_accuracy import scores
from netlift import InputError, judge_shell
from netlift.settings.config import parse_config
from netlift.settings.shell import ShellSettings
from netlift.shell.commands import read_command
from netlift.shell.judge import JUDGMENT_SCHEMA, judge_calls
from netlift.shell.risk import is_risky
from netlift.shell.rules import any_of, ordered_rules, trait_bits

SCHEMA = {
    "command": pl.String,
    "exit_code": pl.Int64,
    "output": pl.String,
    "tool_status": pl.String,
}
NO_MATCH = {"command": "grep a b", "exit_code": 1, "output": ""}


def judge(*calls, config=""):
    frame = pl.DataFrame(calls, schema=SCHEMA, orient="row")
    return judge_calls(frame, parse_config(config).shell)


def test_logged_status_decides_whether_a_call_ran():
    judged = judge(
        ("ls", None, "no", "not_run"),
        ("ls", None, None, "pending"),
        ("ls", None, "<tool_use_error>Sibling tool call errored</tool_use_error>", "error"),
        ("make", 1, "", "interrupted"),
        ("make", None, "", "timeout"),
        ("make", None, "it broke", "error"),
        ("grep a b | head", None, "", "ok"),
    )
    assert judged.select("verdict", "has_run").rows() == [
        *[("benign", False)] * 3,
        ("benign", True),
        ("timeout", True),
        ("check_failed", True),
        ("ok", True),
    ]


def test_team_rule_wins_over_the_package():
    config = """
    [[shell.rules]]
    name = "vault_sealed"
    verdict = "environment"
    programs = ["acme"]
    output = '(?i)^usage: unseal'
    """
    calls = [(program, 2, "Usage: unseal first", None) for program in ("acme deploy", "other")]
    assert judge(*calls)["verdict"].to_list() == ["model_error"] * 2
    assert judge(*calls, config=config)["reason"].to_list() == ["vault_sealed", "bad_arguments"]


def test_team_rule_can_name_a_subcommand_of_its_own_tool():
    config = '[[shell.rules]]\nname = "drift"\nverdict = "benign"\nprograms = ["acme plan"]'
    judged = judge(("acme plan -v", 2, "", None), ("acme apply", 2, "", None), config=config)
    assert judged["verdict"].to_list() == ["benign", "check_failed"]


def test_team_rule_reads_the_words_of_the_log():
    config = '[[shell.rules]]\nname = "mine"\nverdict = "benign"\noutput = "Keine Berechtigung"'
    call = ("touch a", 1, "touch: a: Keine Berechtigung", None)
    assert judge(call)["reason"].item() == "not_permitted"
    assert judge(call, config=config)["reason"].item() == "mine"


def test_team_names_its_disposable_folders():
    call = ("rm -rf web/renders", 0, "", None)
    assert judge(call)["is_risky"].item()
    assert not judge(call, config='shell.disposable_folders = ["renders"]')["is_risky"].item()


@pytest.mark.parametrize(
    ("entry", "message"),
    [
        ('verdict = "bad"\noutput = "x"', r"shell.rules\[0\].verdict"),
        ('verdict = "ok"\noutput = "(?<=a)b"', r"shell.rules\[0\]: `output`.*look-around"),
        ('verdict = "ok"\ncommand = "("', r"shell.rules\[0\]: `command`.*unclosed"),
        ('verdict = "ok"\noutputs = "x"', r"shell.rules\[0\].*outputs"),
        ('verdict = "ok"', r"shell.rules\[0\]: give at least one"),
    ],
)
def test_mistake_in_a_rule_names_its_key(entry, message):
    with pytest.raises(InputError, match=message):
        parse_config(f'[[shell.rules]]\nname = "mine"\n{entry}')


def test_every_shipped_rule_compiles_and_needs_evidence():
    *rules, last = ordered_rules(ShellSettings())
    for rule in rules:
        patterns = (*rule.output, *rule.complaint, *rule.command, *rule.unless_output)
        pl.Series([""]).str.contains(any_of(patterns))
        trait_bits(rule.unless_traits)
        assert patterns or trait_bits(rule.traits) or rule.exit_codes or rule.statuses, rule.name
    assert last.verdict != "model_error"


def test_frames_and_lists_are_judged_alike():
    calls = [NO_MATCH, {"command": None, "exit_code": None, "output": None}]
    expected = [("benign", "no_match"), ("ok", "no_sign_of_failure")]
    for given_as in (list, iter, pl.DataFrame, pd.DataFrame):
        assert judge_shell(given_as(calls)).rows() == expected


def test_no_calls_give_an_empty_frame():
    assert judge().schema == JUDGMENT_SCHEMA
    for nothing in ([], pl.DataFrame(), pd.DataFrame()):
        assert judge_shell(nothing).schema == {"verdict": pl.String, "reason": pl.String}


@pytest.mark.parametrize(
    ("calls", "message"),
    [
        ([{"command": "ls"}], "lack exit_code, output"),
        (pl.DataFrame({"command": ["ls"], "exit_code": [0]}), "lack output"),
        ([NO_MATCH, NO_MATCH | {"exit_code": "one"}], "exit_code of call 1"),
        ([NO_MATCH | {"output": 3}], "output of call 0 must be text"),
        ("ls", "list of dicts"),
    ],
)
def test_bad_input_names_the_cause(calls, message):
    with pytest.raises(InputError, match=message):
        judge_shell(calls)


def test_cause_at_the_end_of_a_huge_output_is_found():
    output = "\ud800 line\n" * 200_000 + "cat: b: No such file or directory"
    call = {"command": "cat a b", "exit_code": 1, "output": output}
    assert judge_shell([call])["reason"].item() == "missing_path"


PIECES = [*"'\"`()\\\n |&;<>#={}-$", "$(", "<<E", "E", "rm -rf ", "bash -c ", "cd ", "ssh ", "a"]


@settings(max_examples=300, deadline=None, derandomize=True)
@given(st.lists(st.sampled_from([*PIECES, "python ", "-m ", "sudo ", "eval "])).map("".join))
def test_any_text_can_be_read(text):
    steps = read_command(text).steps
    assert all(step.source.words for step in steps)
    assert "rm" in text or not is_risky(steps, ())


def test_figures_on_the_tuning_calls_do_not_regress(shared):
    calls = pl.read_ndjson(shared / "labels" / "shell.jsonl", infer_schema_length=None)
    measured = scores(calls["verdict"].to_numpy(), judge_shell(calls)["verdict"].to_numpy())
    assert measured["accuracy"] >= 0.97
    assert measured["model_error F1"] >= 0.97
