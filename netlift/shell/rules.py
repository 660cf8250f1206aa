"""The ordered rules: a team's own, then those of the package."""

from functools import cache
from typing import Literal

import msgspec

from netlift.core.package_data import load_toml
from netlift.core.patterns import with_ascii_classes
from netlift.core.verdicts import Verdict
from netlift.settings.section import Section
from netlift.settings.shell import Rule, ShellSettings
from netlift.shell.commands import Trait

# In the order in which they are tried.
_RULE_FILES = ("1_harness", "2_shell", "3_checks", "4_environment", "5_mistakes", "6_last_resort")


class FullRule(Section, frozen=True):
    """A rule as it is matched: `Rule`, with lists of patterns and further conditions."""

    name: str
    verdict: Verdict
    when: Literal["failed", "masked", "not_failed", "always"] = "failed"
    programs: tuple[str, ...] = ()
    unless_programs: tuple[str, ...] = ()
    exit_codes: tuple[int, ...] = ()
    command: tuple[str, ...] = ()
    output: tuple[str, ...] = ()
    unless_output: tuple[str, ...] = ()
    has_run: bool = True
    # Matches an error line of the shell or of one of the command's own programs, as "sed: ...".
    # "absent:" and "silenced:" stand for the two findings of wrong_paths.py.
    complaint: tuple[str, ...] = ()
    statuses: tuple[str, ...] = ()
    traits: tuple[str, ...] = ()  # all of them
    unless_traits: tuple[str, ...] = ()
    # Whether the patterns are evidence enough of a failure where the log has no exit code.
    shows_failure: bool = True
    # Whether they are so even for a command that only prints files, since no file would say this.
    overrides_printing: bool = False
    # A team writes its rules for the words that it sees in its logs.
    reads_translation: bool = True


class _RuleFile(Section, frozen=True):
    rules: tuple[FullRule, ...]


def ordered_rules(settings: ShellSettings) -> tuple[FullRule, ...]:
    return (*map(_from_team, settings.rules), *_package_rules())


def trait_bits(names: tuple[str, ...]) -> int:
    return sum(Trait[name.upper()].value for name in names)


def any_of(patterns: tuple[str, ...]) -> str:
    return "|".join(f"(?m:{pattern})" for pattern in patterns)


def in_ascii(patterns: tuple[str, ...]) -> tuple[str, ...]:
    return tuple(map(with_ascii_classes, patterns))


def _from_team(rule: Rule) -> FullRule:
    return FullRule(
        name=rule.name,
        verdict=rule.verdict,
        when="always" if 0 in rule.exit_codes else rule.when,
        programs=tuple(program.lower() for program in rule.programs),
        exit_codes=rule.exit_codes,
        command=(rule.command,) if rule.command else (),
        output=(rule.output,) if rule.output else (),
        unless_output=(rule.unless_output,) if rule.unless_output else (),
        has_run=rule.has_run,
        reads_translation=False,
    )


@cache
def _package_rules() -> tuple[FullRule, ...]:
    return tuple(
        msgspec.structs.replace(
            rule,
            command=in_ascii(rule.command),
            output=in_ascii(rule.output),
            unless_output=in_ascii(rule.unless_output),
            complaint=in_ascii(rule.complaint),
        )
        for name in _RULE_FILES
        for rule in load_toml(f"shell/data/{name}.toml", _RuleFile).rules
    )
