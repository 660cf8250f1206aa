"""Small logs in each format."""

import json
from datetime import timedelta

from tests.logs.samples import START, at

CALL = "call_Zq81LmXw30TbYe57KpRv"
ASK = "Why does the nightly export hang?"
ANSWER = (
    "The export waits on a lock that the backup job holds, so I moved the backup to run after it."
)


def user(text):
    return {"role": "user", "content": text}


def said(text, **more):
    return {"role": "assistant", "content": text, **more}


def runs(command, call_id=CALL, text=None):
    function = {"name": "bash", "arguments": json.dumps({"command": command})}
    return said(text, tool_calls=[{"id": call_id, "type": "function", "function": function}])


def result(text, call_id=CALL):
    return {"role": "tool", "tool_call_id": call_id, "content": text}


def dialogue(call_id=CALL):
    return [
        user(ASK),
        runs("make export", call_id),
        result("locked\nExit code: 2", call_id),
        said(ANSWER),
        user("continue"),
        said("Done."),
        user("continue"),
        said("Done."),
    ]


def response(reply, model="atlas", prompt=100, name="r"):
    usage = {"prompt_tokens": prompt, "completion_tokens": 7}
    return {"id": name, "model": model, "choices": [{"message": reply}], "usage": usage}


def api_calls(messages):
    """The number, history and reply of each call that made this conversation."""
    return [(n, messages[:n], it) for n, it in enumerate(messages) if it["role"] == "assistant"]


def requests(messages, start=0, **fields):
    return [
        {
            "timestamp": at(start + 10 * n),
            "messages": [{"role": "system", "content": "Be brief."}, *history],
            "response": response(reply, name=f"r{start + n}"),
            **fields,
        }
        for n, history, reply in api_calls(messages)
    ]


def pairs(attributes):
    def value(it):
        if isinstance(it, int):
            return {"intValue": str(it)}
        return {"stringValue": it if isinstance(it, str) else json.dumps(it)}

    return [{"key": key, "value": value(it)} for key, it in attributes.items() if it is not None]


def span(name, start, attributes, *, trace="t1", parent=None, seconds=2, **fields):
    def nanos(offset):
        return str(int((START + timedelta(seconds=offset)).timestamp()) * 10**9)

    return {
        "traceId": trace,
        "spanId": name,
        "parentSpanId": parent or "",
        "name": name,
        "startTimeUnixNano": nanos(start),
        "endTimeUnixNano": nanos(start + seconds),
        "attributes": pairs(attributes),
        **fields,
    }


def chat_span(name, start, history, reply, *, model="atlas", session=None, **fields):
    attributes = {
        "gen_ai.operation.name": "chat",
        "gen_ai.conversation.id": session,
        "gen_ai.response.model": model,
        "gen_ai.input.messages": history,
        "gen_ai.output.messages": reply and [reply],
        "gen_ai.usage.input_tokens": 100,
        "gen_ai.usage.output_tokens": 7,
    }
    return span(name, start, attributes, **fields)


def tool_span(name, start, command, output, *, call_id=CALL, session=None, **fields):
    attributes = {
        "gen_ai.operation.name": "execute_tool",
        "gen_ai.conversation.id": session,
        "gen_ai.tool.name": "bash",
        "gen_ai.tool.call.id": call_id,
        "gen_ai.tool.call.arguments": {"command": command},
        "gen_ai.tool.call.result": output,
    }
    return span(name, start, attributes, **fields)


def dialogue_spans(session=None, call_id=CALL):
    """One trace a turn."""
    spans = [
        chat_span(f"m{n}", 10 * n, history, reply, session=session, trace=f"t{max(n, 3)}")
        for n, history, reply in api_calls(dialogue(call_id))
    ]
    output = "locked\nExit code: 2"
    tool = tool_span("x", 13, "make export", output, call_id=call_id, session=session, trace="t3")
    return [*spans, tool]


def otlp(*spans):
    return {"resourceSpans": [{"scopeSpans": [{"spans": list(spans)}]}]}


def generation(number, history, reply, trace="t1", **fields):
    return {
        "id": f"g{number}",
        "traceId": trace,
        "type": "GENERATION",
        "startTime": at(10 * number),
        "endTime": at(10 * number + 2),
        "model": "atlas",
        "input": json.dumps(json.dumps(history)),
        "output": reply,
        "usageDetails": {"input": 100, "output": 7, "total": 107},
        **fields,
    }


def langfuse(*observations, trace="t1", **fields):
    row = {"id": trace, "timestamp": at(0), "sessionId": None, "observations": list(observations)}
    return {"trace": row | fields, "observations": list(observations)}


def atif(*steps, **fields):
    agent = {"name": "pilot", "model_name": "atlas"}
    numbered = [{"step_id": n, **step} for n, step in enumerate(steps, 1)]
    document = {"schema_version": "ATIF-v1.7", "session_id": "fixed", "agent": agent}
    return document | {"steps": numbered, **fields}


def atif_call(command, output, tool="exec"):
    call = {"tool_call_id": "c", "function_name": tool, "arguments": {"command": command}}
    return {
        "source": "agent",
        "message": "",
        "tool_calls": [call],
        "observation": {"results": [{"source_call_id": "c", "content": output}]},
        "metrics": {"prompt_tokens": 50, "completion_tokens": 5, "cached_tokens": 20},
    }


def gemini_call(output, status="success"):
    parts = [{"functionResponse": {"response": {"output": output}}}]
    call = {"id": "c", "name": "run_shell_command", "args": {"command": "make"}}
    return {
        "id": "m2",
        "timestamp": at(2),
        "type": "gemini",
        "content": "",
        "model": "atlas",
        "tokens": {"input": 50, "output": 5, "cached": 20, "thoughts": 3},
        "toolCalls": [call | {"status": status, "result": parts}],
    }


GEMINI_HEADER = {"sessionId": "s1", "projectHash": "abc"}
GEMINI_PROMPT = {"id": "m1", "timestamp": at(1), "type": "user", "content": [{"text": ASK}]}


def pi_row(second, role, content, **fields):
    message = {"role": role, "content": content, **fields}
    return {"type": "message", "id": f"{second:08x}", "timestamp": at(second), "message": message}


def pi_session():
    call = {"type": "toolCall", "id": "c", "name": "bash", "arguments": {"command": "make"}}
    usage = {"input": 5, "output": 7, "cacheRead": 20, "cacheWrite": 3}
    output = "no rule\n\nCommand exited with code 2"
    return [
        {"type": "session", "version": 3, "id": "parent", "timestamp": at(0), "cwd": "/app"},
        pi_row(1, "user", ASK),
        pi_row(2, "assistant", [call], model="atlas", usage=usage, stopReason="toolUse"),
        pi_row(3, "toolResult", output, toolCallId="c", toolName="bash", isError=True),
        pi_row(4, "bashExecution", None, command="ls", output="a", exitCode=0),
        pi_row(5, "assistant", [], model="atlas", stopReason="aborted"),
    ]


def opencode(state, name="ses_one", created=0, **info):
    def time(second):
        return {"created": int((START.timestamp() + second) * 1000)}

    tokens = {"input": 5, "output": 7, "reasoning": 2, "cache": {"read": 20, "write": 3}}
    prompt = [{"type": "text", "text": ASK}, {"type": "text", "text": "file", "synthetic": True}]
    reply = [
        {"type": "tool", "tool": "bash", "state": {"input": {"command": "make"}, **state}},
        {"type": "step-finish", "tokens": tokens},
    ]
    about = {"role": "assistant", "time": time(2), "modelID": "atlas", "tokens": tokens}
    return {
        "info": {"id": name, "time": time(created), **info},
        "messages": [
            {"info": {"id": f"{name}1", "role": "user", "time": time(1)}, "parts": prompt},
            {"info": {"id": f"{name}2", **about}, "parts": reply},
        ],
    }


def classic_event(number, source, **fields):
    return {"id": number, "timestamp": at(number)[:-1], "source": source, **fields}


def classic_run(number, command, code, suffix="", **arguments):
    """A call of the shell, and its observation."""
    reply = runs(command, f"c{number}")
    function = reply["tool_calls"][0]["function"]
    function["arguments"] = json.dumps({"command": command, **arguments})
    metadata = {
        "function_name": "execute_bash",
        "tool_call_id": f"c{number}",
        "model_response": response(reply, name=f"r{number}"),
    }
    extras = {"command": command, "metadata": {"exit_code": code, "suffix": suffix}}
    action = {"action": "run", "args": {"command": command}}
    observation = {"observation": "run", "cause": number, "content": "out", "extras": extras}
    return [
        classic_event(number, "agent", tool_call_metadata=metadata, **action),
        classic_event(number + 1, "agent", tool_call_metadata=metadata, **observation),
    ]


def classic():
    return [
        classic_event(0, "user", action="message", args={"content": ASK}),
        classic_event(1, "user", action="recall", args={"query": ASK}),
        *classic_run(2, "make", 2),
        classic_event(4, "agent", action="message", args={"content": ANSWER}),
    ]


def sdk():
    used = {"model": "atlas", "prompt_tokens": 50, "completion_tokens": 5, "response_id": "r"}
    stats = {"usage_to_metrics": {"agent": {"token_usages": [used]}}}
    events = [{"kind": "MessageEvent", "source": "user", "llm_message": user(ASK)}]
    for name in "ab":
        call = {"tool_name": "terminal", "tool_call_id": name, "llm_response_id": "r"}
        events.append(
            {"kind": "ActionEvent", "source": "agent", "action": {"command": name}, **call}
        )
    observation = {"content": [{"text": "no"}], "exit_code": 127}
    events.append({"kind": "ObservationEvent", "tool_call_id": "a", "observation": observation})
    events.append(
        {"kind": "UserRejectObservation", "tool_call_id": "b", "rejection_reason": "no b"}
    )
    state = {"id": "s1", "agent": {"llm": {"model": "atlas"}}, "stats": stats}
    return [state, *({"id": f"e{n}", "timestamp": at(n), **it} for n, it in enumerate(events))]


def mini(*messages, **fields):
    info = {"config": {"model": {"model_name": "vendor/atlas"}}}
    document = {"trajectory_format": "mini-swe-agent-1.1", "info": info, **fields}
    return document | {"messages": [user(ASK), *messages]}


def fenced(command):
    return said(f"Next.\n```mswea_bash_command\n{command}\n```")


def swe_agent(**fields):
    steps = [
        {"thought": "Look.", "action": "open app.py\n", "observation": "1: pass"},
        {"thought": "Run.", "action": "python app.py\n", "observation": ""},
    ]
    history = [user("A demonstration.") | {"is_demo": True}, user(ASK), said("Look.")]
    info = {"model_stats": {"tokens_sent": 900, "tokens_received": 30}}
    return {"trajectory": steps, "history": history, "info": info, **fields}


def copilot(*events, session="6f1c2d3e-4b5a-4c7d-8e9f-0a1b2c3d4e5f"):
    """A log of (type, data) pairs, or of (type, data, fields of the envelope)."""
    start = ("session.start", {"sessionId": session, "selectedModel": "atlas"})
    return [
        {"type": kind, "data": data, "id": f"e{n}", "parentId": None, "timestamp": at(n)}
        | dict(*more)
        for n, (kind, data, *more) in enumerate([start, *events])
    ]


def copilot_call(call_id, name="bash", command="make", **completion):
    request = {"toolCallId": call_id, "name": name, "arguments": {"command": command}}
    return (
        ("assistant.message", {"content": "", "toolRequests": [request], "outputTokens": 5}),
        ("tool.execution_complete", {"toolCallId": call_id, "success": True} | completion),
    )


def qwen_row(number, kind, *parts, **fields):
    message = {"message": {"role": "model" if kind == "assistant" else "user", "parts": [*parts]}}
    return {
        "uuid": f"7d1e5b0a-93c4-4f26-b8a7-6e2f0c9d41{number:02}",
        "parentUuid": None,
        "sessionId": "45cb86bc-2d5c-4a34-b159-ae7e316cd977",
        "timestamp": at(number),
        "type": kind,
        **(message if parts else {}),
        **fields,
    }


def qwen_call(number, output, status="success"):
    call = {"id": f"c{number}", "name": "run_shell_command"}
    asked = {"functionCall": call | {"args": {"command": "make"}}}
    answer = {"functionResponse": call | {"response": {"output": output}}}
    return [
        qwen_row(number, "assistant", asked, model="atlas"),
        qwen_row(number + 1, "tool_result", answer, toolCallResult={"status": status}),
    ]


def cline_user(*texts, details="# Current Mode\nACT MODE"):
    parts = [*texts, f"<environment_details>\n{details}\n</environment_details>"]
    return user([{"type": "text", "text": it} if isinstance(it, str) else it for it in parts])


def cline_history():
    return [
        cline_user(f"<task>\n{ASK}\n</task>", "\n# task_progress RECOMMENDED\nKeep a list."),
        said("<thinking>Try.</thinking><execute_command><command>make</command></execute_command>"),
        cline_user("[execute_command for 'make'] Result:\nCommand failed with exit code 2."),
        said(f"<attempt_completion>\n<result>\n{ANSWER}\n</result>\n</attempt_completion>"),
        cline_user("[attempt_completion] Result:\nFeedback:\n<feedback>\nstill hangs\n</feedback>"),
        said("Looking."),
    ]


def cline_sdk(*messages, **fields):
    dated = [message | {"ts": 1_780_000_000_000 + n} for n, message in enumerate(messages)]
    return {"version": 1, "agent": "lead", "sessionId": "17_ab", "messages": dated} | fields


def cline_commands(*reports):
    call = {"type": "tool_use", "id": CALL, "name": "run_commands"}
    asked = [call | {"input": {"commands": [report["query"] for report in reports]}}]
    answer = {"type": "tool_result", "tool_use_id": CALL, "content": list(reports)}
    return said(asked, modelInfo={"id": "atlas"}), user([answer])


def telemetry(name, second, fields):
    """One of Claude Code's log records."""
    record = span(name, second, {"session.id": "3c9d2f70-51aa-4e0b-8d21-6f0a7b1c9e44"} | fields)
    return {
        "timeUnixNano": record["startTimeUnixNano"],
        "body": {"stringValue": f"claude_code.{name}"},
        "attributes": record["attributes"],
    }


def otlp_logs(*records):
    return {"resourceLogs": [{"scopeLogs": [{"logRecords": list(records)}]}]}


def every_format():
    """The records of one log of each."""
    task = {"source": "user", "message": ASK}
    rows = [generation(n, history, reply) for n, history, reply in api_calls(dialogue())]
    return {
        "atif": [atif(task, atif_call("make", "(Command exited with code 2)"))],
        "chat": [*requests(dialogue()), {"messages": dialogue("call_1")}],
        "cline": cline_history(),
        "cline-sdk": [cline_sdk(user(ASK), *cline_commands({"query": "make", "result": "no"}))],
        "copilot-cli": copilot(
            ("user.message", {"content": ASK}),
            *copilot_call("c1", result={"content": "<exited with exit code 2>"}),
            ("session.shutdown", {"modelMetrics": {"atlas": {"usage": {"inputTokens": 9}}}}),
        ),
        "qwen-code": [qwen_row(0, "user", {"text": ASK}), *qwen_call(1, "Exit Code: 2")],
        "gemini-cli": [GEMINI_HEADER, GEMINI_PROMPT, gemini_call("Output: no\nExit Code: 2")],
        "langfuse": [langfuse(*rows, scores=[{"name": "user_feedback", "value": 1}])],
        "mini-swe-agent": [mini(fenced("make"), user("<returncode>2</returncode>"))],
        "opencode": [opencode({"status": "completed", "output": "", "metadata": {"exit": 2}})],
        "openhands": [{"history": classic()}, *sdk()],
        "otlp": [
            otlp(*dialogue_spans("s1")),
            otlp_logs(
                telemetry("user_prompt", 0, {"prompt": ASK}),
                telemetry("api_request", 1, {"model": "atlas", "input_tokens": 9}),
                telemetry("tool_result", 2, {"tool_name": "Bash", "success": "true"}),
            ),
        ],
        "pi": pi_session(),
        "swe-agent": [swe_agent()],
    }
