"""Events as the warehouse would label them."""

from netlift.failures.sittings import Event


def event(role, **given):
    blank = dict.fromkeys(Event.__struct_fields__)
    return Event(**blank | {"role": role, "text": "", "tool_input": "", "output": ""} | given)


def call(command, verdict="ok", **more):
    return event("tool", tool_input=command, verdict=verdict, is_shell=True, **more)


def turn(text, intent=None):
    return event("user", text=text, intent=intent)


def reply(text):
    return event("assistant", text=text)
