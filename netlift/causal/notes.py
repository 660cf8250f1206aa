"""The notes on result rows. Code branches on a note's code; only people read its text."""

from collections.abc import Iterable, Mapping
from enum import Enum
from typing import Any, TypedDict


class Note(TypedDict):
    code: str
    text: str


class NoteCode(Enum):
    """The name is the code that is stored, and the value is the wording."""

    # Why a model is unranked: the cause, and one next step.
    ONLY_MODEL = "It is the only model, so there is nothing to compare it with. Try a second one."
    FEW_SESSIONS = "Too few sessions: a rank needs {}. Collect more, or widen the period."
    FEW_OUTCOMES = (
        "Too few comparable sessions with this outcome observed: a rank needs {}. Collect more, "
        "or widen the period."
    )
    FEW_USERS = (
        "Too few users to tell the model from them: a rank needs {} on each. Have more people "
        "use both."
    )
    FEW_CLUSTERS = (
        "Too few {} to tell the model from them: a rank needs {} on each. Draw the model for "
        "each session."
    )
    FEW_SUCCESSES = "Too few successes: a rank needs {}. Rank on task_success first."
    FEW_SHARED_TASKS = "Too few shared tasks with this outcome observed. Replay more tasks."
    FEW_EFFECTIVE = (
        "Too little overlap: a handful of sessions would carry all the weight. Have the same "
        "people use both on the same days."
    )
    RIVALS_LACK_SESSIONS = (
        "None of the others has enough sessions and users. Give a second model more work."
    )
    RIVALS_LACK_OUTCOMES = (
        "None of the others has enough observed outcomes beside it. Collect more of theirs."
    )
    RIVALS_LACK_OVERLAP = "None of the others overlaps with it enough. Route more evenly."
    APART_IN_TIME = (
        "Too little overlap in time with the others, so it cannot be told from the date. Use "
        "them side by side, or on alternate days."
    )
    APART_IN_PEOPLE = (
        "Too few people used both it and the others, so it cannot be told from its users. Have "
        "the same people use both."
    )
    APART_IN_SETUP = (
        "Too little overlap with the others in {}, so the effects are entangled. To rank the "
        'two as one, set ignored_covariates = ["{}"] under [estimation].'
    )
    APART = (
        "Too little overlap with the others in {}, so the effects are entangled. Draw the model "
        "for each session."
    )
    PAIRS_ONLY = "It overlaps with {}, but too little with the whole group: compare two at a time."
    OWN_USERS = (
        "Its users keep to it, while the others are compared within people: compare two at a time."
    )
    ONLY_RETRIES = (
        "Too little of {} is left without the work that followed a failure, and a retry is no "
        "fair trial. Draw the model for first attempts."
    )
    MOVED_AFTER_FAILURES = (
        "People changed model right after work that went badly, and luck turns under any model. "
        "Draw the model for each session."
    )
    CONSTANT = "The outcome is constant, so nothing tells models apart. Use another metric."

    # On the data and the design.
    NO_USERS = "The logs name no users, so the result speaks for these users only."
    NARROW_USERS = (
        "The data come mostly from a few users, so the result speaks for these users only."
    )
    UNNAMED_ROWS = "Rows that name no model were left out: {:,}."
    OLD_CLASSIFIER = "Segments labelled by an older classifier were left out: {:,}."
    UNIQUE_TEXTS = (
        "Most values of {!r} occur once, so as text it adjusts for next to nothing: "
        "if it holds numbers or times, convert it."
    )
    RAW_MEANS = "Raw means are adjusted for nothing, so this order is no causal claim."
    USER_ADJUSTED = (
        "Adjusted for the user: people favour a model, so each is compared with themself."
    )
    BETWEEN_PEOPLE = (
        "Hardly anyone used more than one of these models, so they are ranked between people, "
        "with errors clustered by user. Whatever else sets those people apart is part of the gap."
    )
    SOME_STAYED = (
        "Some people switched together and others stayed, so the gap is how much more changed for "
        "those who switched. This holds only if both would otherwise have moved alike."
    )
    BETWEEN_GROUPS = (
        "Each {0} keeps to one model, so errors are clustered by {0}. Whatever else sets them "
        "apart is part of the gap."
    )
    WITHIN_GROUPS = "The choice of model clumps, so models are compared within the same {}."
    ALTERNATED = (
        "The models took turns, so errors are clustered by turn. This holds only if the turns "
        "were not chosen by the work ahead."
    )
    PART_OF_RESULT = (
        "Each model came with its own {}, which is part of the result: the two are ranked as one."
    )
    RETRIES_LEFT_OUT = (
        "The choice of model follows failures, so work that came right after one is left out."
    )
    NO_REPLAY = "The shared task ids are no replay: {}."
    DRAWS_OVERRIDDEN = (
        "The model served goes by {} more than the logged propensities allow, so this is no "
        "randomized trial. Check whether the router is being overridden."
    )
    NO_COVARIATES = (
        "With no covariates to adjust for, this holds only if models were assigned at random."
    )
    PROPENSITIES_UNUSED = (
        "The logged propensities do not make an experiment of these data, and were not used."
    )
    PROPENSITY_TOTAL = (
        "Sample ratio mismatch: the logged propensities do not add up to the traffic; {}."
    )
    SAMPLE_RATIO = (
        "Sample ratio mismatch: the traffic does not match the logged propensities. Check the "
        "router, and whether sessions are being lost."
    )
    NEEDS_DATE = (
        "If a model joined or left part-way, these gains may be far off: give the date as a "
        "covariate."
    )

    # On a metric.
    CONDITIONAL = (
        "This metric is conditional on something that the model itself caused, so use it to "
        "diagnose, not to choose."
    )
    CONDITIONAL_PARTS = "Conditional on what the model itself caused: {}."
    PARTS_DROPPED = "Dropped from overall for every model, for too little data: {}."
    PARTS_MISSING = "Its overall leaves out what it has no data on: {}."
    ANALYTIC_P = "Paired p-values are analytic, not from permutation."
    LABEL_CORRECTED = (
        "Corrected for classifier error in intent, though not in tone, by the labelled sample."
    )
    FEW_LABELS = (
        "Labels do not correct {} yet: every model needs {} labelled sessions that have it."
    )
    LABELS_UNUSED = "Labels do not correct a paired comparison; the aipw method uses them."
    JUDGE_LABELLED = (
        "Labels in the sample came from a model, {}, so its own errors are not corrected."
    )
    JUDGE_CLASSIFIED = "Intents came from a model, {}, as the judge."

    RESTS_ON_SILENCE = (
        "No winner is named, because the gap rests on counting silence as acceptance: among tasks "
        "that got a reaction it is not clear. Log an outcome or a thumb for each task."
    )
    RESTS_ON_HABITS = (
        "No winner is named, because the gap rests on whether a fix was confirmed in words: at "
        "moved_on_credit = 1 it is not clear. Rank on first_pass."
    )
    RESTS_ON_SESSION_LENGTH = (
        "No winner is named, because the models' sessions hold unlike numbers of tasks, which "
        "alone moves this metric. Rank on first_pass."
    )

    # On an estimate.
    PART_COMPARED = "Compared on the {:.0%} of its data {}."
    THIN_OVERLAP = "Overlap is thin: after weighting, it is worth {:.0f} units."
    IMBALANCE = "Weighting left its tasks unlike the others', so some bias may remain."
    DISAGREEMENT = "The estimators disagree by more than chance: the result depends on the method."
    UNEVEN_COVERAGE = (
        "Outcome coverage differs by model ({:.0%} to {:.0%} for {}): a model whose users leave "
        "silently sheds its failures."
    )
    RANK_IF_MISSING = (
        "It would rank {} if all that is unobserved went badly, and {} if it all went well."
    )
    NO_NET_RATE = "There is no net rate, because the baseline is zero, negative or too near zero."

    def note(self, *values: object) -> Note:
        return Note(code=self.name, text=self.value.format(*values))


def note_columns(notes: Iterable[Note | None]) -> dict[str, Any]:
    """The `notes` of a row, and their texts joined as its `note`."""
    given = [note for note in notes if note]
    return {"note": " ".join(note["text"] for note in given) or None, "notes": given}


def merged_notes(rows: Iterable[Mapping[str, Any]]) -> list[Note]:
    """Each note of these rows once: those on all models, then the others with their models."""
    notes = {row["model"]: row["notes"] for row in rows}
    models: dict[tuple[str, str], list[str]] = {}
    for model, own in notes.items():
        for note in own:
            models.setdefault((note["code"], note["text"]), []).append(model)
    return [
        Note(code=code, text=text if len(names) == len(notes) else f"{', '.join(names)}: {text}")
        for (code, text), names in sorted(models.items(), key=lambda it: len(it[1]) < len(notes))
    ]
