import pytest

from netlift.failures.episodes import corrections, recoveries
from tests.failures.events import call, event, reply, turn

CORRECTED = [turn("sort it"), reply("By name."), turn("by date", "correction"), reply("By date.")]


@pytest.mark.parametrize(
    ("reaction", "count"),
    [
        ([turn("thanks", "confirm")], 1),
        ([turn("now print it", "request")], 1),
        ([event("feedback", feedback="up")], 1),
        ([], 0),
        ([turn("go on", "proceed")], 0),
        ([turn("still wrong", "failure")], 0),
        ([turn("thanks", "confirm"), event("feedback", feedback="down")], 0),
        ([event("feedback", feedback="interrupt"), turn("now print it", "request")], 0),
    ],
)
def test_a_correction_is_an_episode_only_if_its_answer_was_accepted(reaction, count):
    assert len(list(corrections(CORRECTED + reaction))) == count


def test_an_episode_starts_at_its_own_task():
    earlier = [turn("say hello"), reply("Hello.")]
    sitting = [*earlier, turn("sort it", "request"), *CORRECTED[1:], turn("thanks", "confirm")]
    (episode,) = corrections(sitting)
    assert [each.text for each in episode.before] == ["sort it", "By name.", "by date"]
    assert (episode.rejected.text, episode.chosen.text) == ("By name.", "By date.")


def test_several_tries_are_one_recovery_and_a_plain_retry_is_none():
    tries = [call(f"cat {folder}/plan.md", "model_error") for folder in "ab"]
    (episode,) = recoveries([turn("read the plan"), *tries, call("cat c/plan.md")])
    assert episode.chosen.tool_input == "cat c/plan.md"
    assert list(recoveries([turn("read the plan"), tries[0], call("cat a/plan.md")])) == []
