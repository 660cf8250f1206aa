import polars as pl
import pytest

from netlift.metrics import prompts

PHRASES = {
    prompts.is_wrap_up: (
        [
            "commit",
            "ok, commit and push",
            "looks good, ship it",
            "please open a PR",
            "merge to main",
            "コミットして",
        ],
        [
            "add push notifications",
            "merge the two tables",
            "don't commit yet",
            "fix the test, then commit",
            "why did the commit fail?",
            *("is it merged?", "it was never merged", "no need to commit and push"),
            *("I can't commit and push", "unable to pull and push", "how do I commit and push?"),
            *("I wish you hadn't squash, push and finalize", "are we ready to merge?"),
            *("get the latest commit", "merge main into this branch"),
            *("コミットしないで", "プッシュ通知を追加して", "不要提交代码", "커밋하지 마"),
        ],
    ),
    prompts.is_go_ahead_for_plan: (
        [
            *("Implement the plan.", "ok, execute docs/plans/export.md", "please follow your plan"),
            *("follow docs/plans/export.md", "implement the plan and follow CLAUDE.md"),
        ],
        [
            *("write a plan", "implement the planner", "do not implement the plan"),
            *("add a login page and follow AGENTS.md", "no, follow @docs/style.md"),
            "there are reviews, proceed with the @.claude/skills/review/SKILL.md",
        ],
    ),
    prompts.is_next_request: (
        ["perfect, now add a changelog", "Next: write the docs"],
        ["now it crashes", "add a test for that"],
    ),
    prompts.is_giving_up: (
        ["forget it", "I give up", "I’ll just do it myself"],
        [
            *("never mind the docs, fix the test", "don't forget it needs a lock"),
            *("looks good, I'll commit it myself", "I'll test it myself"),
            *("don't push, I'll do it myself", "add a button labelled 'I give up'"),
        ],
    ),
    prompts.is_revert: (
        ["revert that", "no, undo all of your changes"],
        ["revert that and use a map", "add an undo button", "if it doesn't help, revert it"],
    ),
    prompts.is_plain_question: (
        ["what happens if the cache is empty?", "ok, does it need a migration?"],
        ["why is it still failing?", "did you even run it?", "is it fixed? It isn't."],
    ),
}


@pytest.mark.parametrize("rule", PHRASES, ids=lambda rule: rule.__name__)
def test_phrases(rule):
    matching, others = PHRASES[rule]
    turns = pl.DataFrame({"prompt": matching + others}).with_columns(
        command=pl.lit(None, pl.String), is_handoff=False
    )
    assert turns.filter(rule())["prompt"].to_list() == matching


def test_commands_that_wrap_up():
    wrapping = ["commit", "commit-push-pr", "create-pr", "ship", "finishing-a-development-branch"]
    names = pl.DataFrame(
        {"command": [*wrapping, "review-pr", "fix-merge-conflict", "pre-commit-hook"]}
    )
    assert names.filter(prompts.is_command_to_wrap_up())["command"].to_list() == wrapping
