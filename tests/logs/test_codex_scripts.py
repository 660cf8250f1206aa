import json

import pytest

from netlift import read_logs
from tests.logs.samples import Codex

RUN = 'text(await tools.exec_command({cmd: "make"}));'


def printed(ending, *texts):
    return [
        {"text": text} for text in (f"Script {ending}\nWall time 0.1 seconds\nOutput:\n", *texts)
    ]


def ended(code, output="out"):
    return json.dumps({"exit_code": code, "output": output})


def script(log, source):
    log.call_id = f"call_{log.clock:024}"
    call = {"name": "exec", "call_id": log.call_id, "input": source}
    return log.row("response_item", type="custom_tool_call", **call)


def commands(save, log):
    shell = read_logs(save(log.rows)).filter("is_shell")
    return shell.select("tool_input", "tool_status", "exit_code").rows()


def execution(log, code):
    done = {"type": "CommandExecution", "id": "exec-30da2b5f-21f3-4b6b-bdef", "exit_code": code}
    return log.event("item_completed", item=done | {"command": ["bash", "-lc", "make"]})


TWO = "await Promise.all([tools.exec_command({cmd:'a'}), tools.exec_command({cmd:`b`})])"
CASES = {
    "a whole result": (RUN, [ended(2)], [("make", "error", 2)]),
    "the output alone": (RUN, ["built"], [("make", "ok", None)]),
    "other keys first": (
        r'tools.exec_command({"workdir": "cmd: x", "cmd": "echo \"a\"\nls \u00e9"})',
        [ended(0)],
        [('echo "a"\nls é', "ok", 0)],
    ),
    "a report": (
        "tools.shell_command({command: 'make'})",
        ["Exit code: 3\nWall time: 1 seconds\nOutput:\nx"],
        [("make", "error", 3)],
    ),
    "a list": (TWO, [f"[{ended(0)},{ended(1)}]"], [("a", "ok", 0), ("b", "error", 1)]),
    "too few results": (TWO, [ended(1)], [("a", "pending", None), ("b", "pending", None)]),
    "a quoted call": (f"// {RUN}\ntools.apply_patch(`{RUN}`)", [ended(0)], []),
}


@pytest.mark.parametrize(("source", "texts", "expected"), CASES.values(), ids=CASES)
def test_commands_are_read_from_a_script(save, source, texts, expected):
    log = script(Codex().user("go"), source).output(printed("completed", *texts))
    assert commands(save, log) == expected


@pytest.mark.parametrize("argument", ["{cmd: `ls ${x}`}", '{cmd: "ls " + x}', "{cmd}", "options"])
def test_a_computed_command_is_counted_and_not_guessed(save, argument):
    log = Codex()
    for _ in range(5):
        script(log, f"tools.exec_command({argument})").output(printed("completed", ended(0)))
    with pytest.warns(UserWarning, match="exec/computed_command: 5"):
        assert commands(save, log) == []


def test_a_failed_script_is_a_failed_call(save):
    log = script(Codex(), "tools.nothing()").output(printed("failed", "Script error:"))
    assert read_logs(save(log.rows)).select("is_shell", "tool_status").rows() == [(False, "error")]


def test_a_script_goes_on_in_wait(save):
    log = script(Codex(), RUN).output(printed("running with cell ID 4"))
    log.call("wait", cell_id="4").output(printed("completed", ended(1)))
    assert commands(save, log) == [("make", "error", 1)]


def still_running():
    return script(Codex(), RUN).output(printed("completed", '{"session_id": 7, "output": ""}'))


def test_a_later_scripts_poll_gives_the_exit(save):
    poll = 'text(await tools.write_stdin({session_id: 7, chars: ""}))'
    log = script(still_running(), poll).output(printed("completed", ended(5)))
    assert commands(save, log) == [("make", "error", 5)]


def test_a_command_that_codex_logs_itself_counts_once(save):
    at_once = execution(script(Codex(), RUN), 1).output(printed("completed", ended(1)))
    assert commands(save, at_once) == [("make", "error", 1)]
    assert commands(save, execution(still_running(), 1)) == [("make", "error", 1)]
