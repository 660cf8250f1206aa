"""What both generations of OpenHands share: commands that outlast their call, and `finish`."""

from datetime import datetime
from typing import Any

from netlift.logs.event import Event
from netlift.logs.formats.common.conversation import Conversation
from netlift.logs.formats.common.messages import Message
from netlift.logs.formats.common.results import Result
from netlift.logs.formats.common.usage import Usage
from netlift.logs.json_values import as_name, first
from netlift.logs.values import is_shell_tool

NAME = "openhands"


class Run(Conversation):
    def __init__(self, session_id: str | None) -> None:
        super().__init__(NAME)
        self.session_id = session_id
        self.task_id: str | None = None
        self.project: str | None = None
        self.model: str | None = None
        # The time of each event, by its id.
        self.seen: dict[str, Any] = {}
        self.responses: set[str] = set()
        self.spent: dict[str | None, tuple[str | None, Usage]] = {}
        self._running: Event | None = None

    def add_reply(self, reply: Message, key: str) -> None:
        """Adds a reply. The argument of a `finish` call becomes its text."""
        ending = next((call for call in reply.calls if call.name == "finish"), None)
        if ending:
            reply.text = as_name(first(ending.arguments, "message", "final_thought")) or reply.text
        super().add_reply(reply, key)
        if ending:
            self.events[-1].tool_status = "ok"

    def add_spent(self, response_id: str | None, time: datetime | None) -> None:
        """Adds the tokens of a call in the run's metrics, unless a reply has them."""
        if response_id and response_id in self.spent and response_id not in self.responses:
            self.responses.add(response_id)
            model, usage = self.spent[response_id]
            call = Message("system", time=time, model=model or self.model, usage=usage)
            self.add_side_call("background", call, response_id)

    def add_observation(self, result: Result, suffix: str) -> None:
        """Records a result, or a poll's. `suffix` is the harness's note on how a command ended."""
        if result.exit_code == -1:
            result.status = "timeout" if "timed out" in suffix else "pending"
        if "NOT executed" in suffix:
            result.status, result.exit_code = "not_run", -1
        call = self.add_result(result)
        if call is None or not is_shell_tool(call.tool_name) or call.tool_status == "not_run":
            return
        if call.is_shell:
            self._running = call if result.exit_code == -1 else None
            return
        # A poll reports on the command that was still running.
        call.tool_status = "ok"
        if self._running and result.exit_code not in (None, -1):
            output = f"{self._running.stdout or ''}\n{result.text or ''}"
            was_killed = "CTRL+" in suffix
            code = None if was_killed else result.exit_code
            status = self._running.tool_status if was_killed else None
            self.record(self._running, Result(None, output, exit_code=code, status=status))
            self._running = None
