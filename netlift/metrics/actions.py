"""Tool calls reduced to hashes, from which sql/loops.sql finds repetition."""

import polars as pl

_EDIT_TOOL = r"(?i)edit|write_?file|\Awrite\z|patch|replace|create_?file"
_EDITING_COMMAND = (
    r"\bapply_patch\b|\bsed\s+-\w*i|\bperl\s+-\w*i|\btee\s|\b(?:cat|echo|printf)\b.*\s>"
)
_PATH_KEYS = ("file_path", "filePath", "path")
_OLD_KEYS = ("old_string", "oldString", "old_str", "oldText")
_NEW_KEYS = ("new_string", "newString", "new_str", "newText", "content", "file_text")
_PATCH_START = "*** Begin Patch"
_PYTHON = (
    r"\A(?:\s*#.*\n)*\s*(?:import \w|from \S+ import |def \w|[\w.]+\(|\w+ = |(?:for|with) .*:)"
)


def output_of_call() -> pl.Expr:
    return pl.concat_str("stdout", "stderr", separator="\n", ignore_nulls=True)


def command_of_call() -> pl.Expr:
    """The call's command, with Python given to an interpreter tool as an inline script."""
    code = pl.col("tool_input")
    is_python = pl.col("tool_name").str.contains("(?i)interpreter") & code.str.contains(_PYTHON)
    script = pl.concat_str(
        pl.lit("python - <<'END_OF_CODE'"), code, pl.lit("END_OF_CODE"), separator="\n"
    )
    return pl.when(is_python).then(script).otherwise(code)


def is_edit() -> pl.Expr:
    """Whether a call writes to a file, by its tool's name or its command."""
    arguments = pl.col("tool_input")
    is_view = arguments.str.contains(r'"command":\s*"view"').fill_null(False)
    return (
        pl.when("is_shell")
        .then(arguments.str.contains(_EDITING_COMMAND))
        .otherwise(pl.col("tool_name").str.contains(_EDIT_TOOL) & ~is_view)
        .fill_null(False)
    )


def describe_actions(events: pl.DataFrame) -> pl.DataFrame:
    """One row per call that failed or edited a file."""
    status = pl.col("tool_status").fill_null("ok")
    arguments = pl.col("tool_input")
    calls = (
        events.lazy()
        .filter(pl.col("role") == "tool", ~status.is_in(("not_run", "interrupted", "pending")))
        .with_columns(
            has_failed=(status != "ok") | (pl.col("exit_code").fill_null(0) != 0),
            is_edit=is_edit(),
        )
        # Calls whose input was not logged cannot be told apart.
        .filter(pl.col("is_edit") | (pl.col("has_failed") & arguments.is_not_null()))
    )
    edit = pl.when("is_edit").then(arguments)
    patch = pl.when(edit.str.contains(_PATCH_START, literal=True)).then(
        edit.str.replace_all(r"\n", "\n", literal=True)
    )
    # Timings and counts differ from one run of the same failure to the next.
    result = pl.when("has_failed").then(output_of_call()).str.replace_all(r"\d+", "")
    return calls.select(
        "event_number",
        "agent_id",
        "has_failed",
        "is_edit",
        call_hash=_hash(pl.concat_str("tool_name", arguments, ignore_nulls=True)),
        result_hash=_hash(result),
        path_hash=_hash(pl.coalesce(_patched_files(patch), _field(edit, _PATH_KEYS))),
        old_hash=_hash(pl.coalesce(_patch_lines(patch, "-"), _field(edit, _OLD_KEYS))),
        new_hash=_hash(pl.coalesce(_patch_lines(patch, r"\+"), _field(edit, _NEW_KEYS))),
    ).collect()


def _field(arguments: pl.Expr, keys: tuple[str, ...]) -> pl.Expr:
    return arguments.str.extract(rf'"(?:{"|".join(keys)})":\s*"((?:[^"\\]|\\.)*)"')


def _patched_files(patch: pl.Expr) -> pl.Expr:
    return patch.str.extract_all(r"(?m)^\*\*\* \w+ File: .*").list.join("\n")


def _patch_lines(patch: pl.Expr, sign: str) -> pl.Expr:
    lines = patch.str.extract_all(rf"(?m)^{sign}.*").list.join("\n")
    return lines.str.replace_all(rf"(?m)^{sign}", "")


def _hash(text: pl.Expr) -> pl.Expr:
    return pl.when(text.is_not_null()).then(text.hash())
