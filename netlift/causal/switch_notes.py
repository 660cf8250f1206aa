"""The notes on the rows of a before-and-after comparison."""

from enum import Enum

from netlift.causal.notes import Note


class SwitchNote(Enum):
    """The name is the note's code, and the value is the wording."""

    # Why there is no figure.
    FEW_MATCHED = (
        "Too few sessions have it for the same people at like tasks: each side needs {} on {} "
        "days. Compare again when there are more."
    )
    FEW_SUCCESSES = "Too few successes: each side needs {}. Compare again when there are more."
    SMALL_SWITCH = (
        "People switched from {} to {}, but to compare before and after, each side needs {} "
        "sessions of the same people at like tasks, on {} days. Compare again when there are more."
    )
    NO_SWITCH = (
        "No switch between {} and {} was found: most who used both would have to move from one "
        "to the other. Rank them on the same days, with netlift.rank_segments."
    )

    # On the design.
    NO_CAUSE = (
        "This is what changed at the switch, and no rank: anything else that changed then, such "
        "as the project, the tools or people's habits, is part of it."
    )
    NO_USERS = (
        "The logs name no users, so they are taken for one person's. If they are not, name them "
        "with netlift run PATH --user NAME."
    )
    ONE_PERSON = "Only one person switched, so this speaks for that person alone."
    OTHERS = (
        "Left out, for using both side by side or going back: {}. If the new model did badly for "
        "them, this flatters it."
    )
    OWN_DATES = (
        "People switched on dates of their own. Those who move after a bad run would have done "
        "better next on any model."
    )
    HARNESS = "The harness changed too, from {} to {}."
    LONG_GAP = "For a typical person, {} days lie between the two models."

    # On an estimate.
    EARLIER_TREND = (
        "A trend began before the switch: {} a week (95% interval {}). Had it gone on, it alone "
        "would have made a change of {}."
    )
    TREND_POSSIBLE = (
        "No earlier trend shows, but the days before the switch are too few or too uneven to rule "
        "out one that would explain the change."
    )
    TREND_UNCHECKED = "A check for an earlier trend needs {} days before the switch."
    SILENCE = "Tasks that end in silence count as accepted: {:.0%} before, and {:.0%} after."
    UNEVEN_SILENCE = "That share changed, and people who give up in silence pass for content."
    RESTS_ON_SILENCE = "The change is not clear once silent tasks are left out."
    RESTS_ON_HABITS = (
        "The change is not clear at moved_on_credit = 1, so it may lie only in whether a fix was "
        "confirmed in words."
    )
    RESTS_ON_SESSION_LENGTH = "The number of tasks in a session changed too, which alone moves it."

    def note(self, *values: object) -> Note:
        return Note(code=self.name, text=self.value.format(*values))
