"""Finds what a person sent, slash commands included, and the prompts that fixed phrases settle."""

import polars as pl

from netlift.core.handoffs import CARRY_OUT_PLAN, PLAN_HANDOFF

_LOGGED_COMMAND = (
    r"\A(?:<command-message>[^<]*</command-message>\s*)?<command-name>(/[^<\s]+)</command-name>"
)
_LOGGED_ARGUMENTS = r"(?s)<command-args>(.*?)(?:</command-args>|\z)"
_COMMAND_NAME = r"\A/(?:[\w-]+:)*([\w-]+)(?:\s|\z)"
# Codex calls a skill `$name`, and its app makes that a link. `$name = 1` is pasted code.
_SKILL_NAME = r"\A\[?\$(?:[a-z][a-z\d-]*:)*([a-z][a-z\d-]+)(?:\]\(|\s*\z|\s+[^=\s])"
# The harnesses' own commands that ask for no work.
_HOUSEKEEPING = (
    "add-dir agents approvals auth autocompact bashes btw bug chat clear color compact compress "
    "config context copy cost diff doctor effort exit export fast feedback fork help hooks ide "
    "keybindings login logout mcp memory model models new output-style permissions plugin plugins "
    "quit release-notes reload-plugins remote-control remote-env rename reset resume rewind "
    "sandbox sessions settings share skills stats status statusline tasks terminal-setup theme "
    "todos tools upgrade usage vim voice"
)

_WRAP_UP_COMMAND = (
    r"(?i)(?:\A|[-_])(?:commit|push|ship|merge|(?:create|open|make|submit|draft)[-_]?(?:pr|mr))"
    r"(?:\z|[-_])|\A(?:pr|mr|pull[-_]request)\z|\Afinish(?:ing)?[-_].*branch\z"
)
_COMMAND_WITH_WORK = r"(?i)review|conflict|fix|feedback|comment|notif|hook"
_CLAUSE_START = (
    r"(?:\A\W*|[.,;:!?&+>\n]\s*|\b(?:and|then|please|pls|let'?s|let us|now|ok|okay|yes|yeah|yep|"
    r"go|just|so|also|(?:can|could) (?:you|we)|you can|time to|ready to|go ahead|run|good|great|"
    r"nice|perfect|cool|alright|thanks)\s+)"
)
_WRAP_UP = (
    rf"(?i){_CLAUSE_START}(?:git |/|squash[- ]|force[- ])?(?:"
    # What follows the verb tells "push it" from "push notifications" and "merge the two tables".
    r"(?:commit|push|merge|ship|amend)(?:\s*(?:\z|[.,;!?&+\n]|->)|\s+(?:"
    r"(?:it|this|that|these|those|them|everything|all|both)\s*(?:\z|[.,;!?&\n]|"
    r"(?:and|then|now|please|up|all|once|when|if|as|with|for now|in order)\b)|"
    r"(?:(?:it|this|that|these|them|everything) )?(?:in)?to (?:the |an? )?(?:new |feature )?"
    r"(?:main|master|dev|develop|origin|remote|github|gitlab|branch|pr)\b|"
    r"(?:and|then|now|please|pls|once|when|if|what|locally)\b|#\d|"
    r"(?:[\w#'-]+ ){0,3}(?:changes?|fix(?:es)?|work|branch|prs?|pull requests?|commits?)\b))|"
    r"(?:open|create|make|raise|prep|prepare|submit|put up|get|send|file) (?:up )?(?:\w+ ){0,2}"
    r"(?:pr|mr|pull request|merge request|commit)s?"
    r"(?:\s*(?:\z|[.,;!?&\n])|\s+(?:and|then|for|to|with|against|on|in|from|up|now|please|ready)\b)"
    r")|\A\W*(?:\w+\W+){0,3}merged\W*\z|\s/commit\b|"
    r"コミット(?:[^メ]|\z)|プッシュ(?:[^通]|\z)|マージし|提交(?:代码|一下|吧|并|\W*\z)|推送(?:到|\W*\z)|"
    r"закоммить|запушь|커밋|푸시해"
)
_OTHER_WORK = (
    r"(?i)\b(?:add|build|change|fix|implement|refactor|remove|rename|write|start|continue|next|"
    r"work on|move on|address|investigate|then do)\b"
)
_RESERVATION = (
    r"(?i)\b(?:not|don'?t|never|no need|instead|but|why|wrong|fail\w*|before|не)\b|"
    r"n't\b|\b(?:cannot|unable)\b|ないで|不要|别(?:提交|推送)|하지 ?마|"
    # A question about git, or bringing the branch up to date.
    r"\A\W*(?:what|which|how|is|are|was|did|explain)\b|\bget the (?:latest|last|previous)\b|"
    r"\bmerge (?:\w+ ){0,2}(?:(?:main|master) into|from (?:main|master|origin))\b"
)
_MAX_WRAP_UP_WORDS = 20

# Rules to keep to, which are no plan.
_STANDING_RULES = r"(?i)\S*\b(?:claude|agents|gemini|skill|readme|contributing|style)\.md\b"

_NEXT_REQUEST = (
    r"(?i)\A\W*(?:(?:ok(?:ay)?|alright|good|great|nice|perfect|cool|thanks|thank you|awesome|"
    r"excellent|looks good|that works|works|and)\W+)*"
    r"(?:now|next(?: up| task| one)?|(?:new|another) (?:task|topic)|separately|unrelated)\W+"
    r"(?:(?:please|also|let'?s|can (?:you|we)|could you|i (?:want|need)(?: you)? to) )*"
    r"(?:add|build|create|implement|write|draft|make|generate|prepare|export|refactor|translate|"
    r"set up|design|document|migrate|list|give|outline|work on|move on)\b"
)
_FILLER = r"(?:(?:ok(?:ay)?|no|nope|ugh|hm+|well|actually|please|just|let'?s|sorry)\W+)*"
_GIVE_UP = (
    r"(?i)\bi(?:'?m)? giv(?:e|ing) up\b|"
    rf"\A\W*{_FILLER}(?:forget (?:about )?(?:it|this|that)|never ?mind|give up|"
    r"(?:drop|scrap|abandon) (?:it|this|that|the whole \w+))\W*\z|\A\W*(?:算了|放弃|もういい)\W*\z"
)
_TALK_OF_GIVING_UP = r"""(?i)(?:\b(?:if|when|before|until|unless) |['"`“])i give up\b"""
_TAKE_OVER = (
    r"(?i)\bi(?:'?ll| will) (?:just )?(?:(?:re)?(?:do|write)|fix|handle|finish|implement|solve|"
    r"code|debug) (?:it|this|that) myself\b"
)
# In "don't commit, I'll do it myself" the person takes over a chore, and keeps the work.
_CHORE = r"(?i)\b(?:commit|push|merge|pr|deploy|publish|restart|install|run)\b"
_REVERT = (
    rf"(?i)(?:\A\W*|[.,!] ){_FILLER}(?:revert|undo|roll ?back|discard|throw away)"
    r"(?: (?:all(?: of)?|it|that|this|these|those|the|your|everything|changes?|whole|thing|work))*"
    r"(?:\W+please)?\W*\z"
)
_ENDS_IN_CONDITION = r"(?i)\b(?:if|when|unless|otherwise|in case)\b[^.!?\n]*\W*\z"
_QUESTION = (
    r"(?i)\A\W*(?:(?:ok(?:ay)?|so|and|hm+|wait|also|btw|q|question)\W+)*"
    r"(?:what|which|where|when|who|how|do|does|is|are|will|would|should|has|have)\b[^.!\n]*[?？]\W*\z"
)
_REPROACH = (
    r"(?i)n'?t\b|\b(?:not|still|again|wrong|broken|instead|fail\w*|error|crash\w*|sure|really|"
    r"even|hell|seriously)\b|\bare you\b|\b(?:have|did) you\b"
)
# In bytes, so that fewer Chinese or Japanese characters fit.
_MAX_REMARK_BYTES = 40
_GREETING = r"(?i)\A\W*(?:hi|hey|hello|yo|good (?:morning|afternoon|evening)|你好)(?: \w+)?\W*\z"

_PROMPT = pl.col("prompt")


def with_prompts(events: pl.DataFrame) -> pl.DataFrame:
    """Adds `prompt`, `command`, `is_handoff` and `is_prompt` to events that are in order.

    Readers store a slash command and a plan's hand-off as `system` events. Here each is a prompt
    if the agent went on to work on it.
    """
    role, text = pl.col("role"), pl.col("text")
    system = pl.when(role == "system", pl.col("agent_id").is_null()).then(text)
    typed_command = pl.concat_str(
        system.str.extract(_LOGGED_COMMAND),
        system.str.extract(_LOGGED_ARGUMENTS).fill_null(""),
        separator=" ",
    ).str.strip_chars()
    is_step = role.is_in(("assistant", "tool")) & pl.col("agent_id").is_null()
    is_sent = (role == "user") | pl.col("is_handoff") | pl.col("command").is_not_null()
    is_answered = pl.when(is_step).then(True).when(is_sent).then(False).shift(-1).backward_fill()
    return (
        events.with_columns(
            prompt=pl.when(role.is_in(("user", "feedback"))).then(text).otherwise(typed_command),
            is_handoff=system.str.contains(PLAN_HANDOFF).fill_null(False),
        )
        .with_columns(command=pl.coalesce(map(_PROMPT.str.extract, (_COMMAND_NAME, _SKILL_NAME))))
        .with_columns(
            is_prompt=(role == "user")
            | (is_sent & ~is_housekeeping() & is_answered.over("sitting").fill_null(False))
            | is_command_to_wrap_up()
        )
    )


def is_housekeeping() -> pl.Expr:
    return pl.col("command").is_in(_HOUSEKEEPING.split()).fill_null(False)


def is_command_to_wrap_up() -> pl.Expr:
    name = pl.col("command")
    is_named = name.str.contains(_WRAP_UP_COMMAND) & ~name.str.contains(_COMMAND_WITH_WORK)
    return is_named.fill_null(False)


def mentions_wrap_up() -> pl.Expr:
    """Whether the prompt asks to commit, push, or open or merge a pull request, among all else."""
    return is_command_to_wrap_up() | _matches(_WRAP_UP)


def mentions_only_wrap_up() -> pl.Expr:
    """Whether the prompt asks for that and for no other work."""
    return _matches(_WRAP_UP) & ~_matches(_OTHER_WORK)


def is_wrap_up() -> pl.Expr:
    """Whether the prompt asks for that and little else."""
    is_short = _PROMPT.str.count_matches(r"\S+") <= _MAX_WRAP_UP_WORDS
    is_short &= _PROMPT.str.count_matches(r"[\p{Han}\p{Hiragana}]") <= _MAX_WRAP_UP_WORDS // 2
    is_typed = mentions_only_wrap_up() & is_short & ~_matches(_RESERVATION)
    return is_command_to_wrap_up() | (is_typed & pl.col("command").is_null())


def is_go_ahead_for_plan() -> pl.Expr:
    words = _PROMPT.str.replace_all(_STANDING_RULES, "rules")
    return pl.col("is_handoff") | _matches(CARRY_OUT_PLAN, words)


def is_next_request() -> pl.Expr:
    """Whether the prompt announces new work, as "perfect, now add X" does."""
    return _matches(_NEXT_REQUEST)


def is_giving_up() -> pl.Expr:
    gives_up = _matches(_GIVE_UP) & ~_matches(_TALK_OF_GIVING_UP)
    return gives_up | (_matches(_TAKE_OVER) & ~_matches(_CHORE))


def is_revert() -> pl.Expr:
    """Whether the prompt ends by having the work undone, and asks for nothing in its place."""
    return _matches(_REVERT) & ~_matches(_ENDS_IN_CONDITION)


def is_plain_question() -> pl.Expr:
    """Whether the prompt is one question with no word of reproach."""
    return _matches(_QUESTION) & ~_matches(_REPROACH)


def is_brief_remark() -> pl.Expr:
    """Whether the prompt is a few words that ask for nothing."""
    is_brief = _PROMPT.str.len_bytes() <= _MAX_REMARK_BYTES
    return is_brief & ~_matches(_OTHER_WORK) & ~_matches(r"(?i)[?？]|\blet'?s\b")


def is_greeting() -> pl.Expr:
    return _matches(_GREETING)


def _matches(pattern: str, words: pl.Expr = _PROMPT) -> pl.Expr:
    return words.str.replace_all("’", "'", literal=True).str.contains(pattern).fill_null(False)
