from tests.metrics.sessions import LabelReader, build, build_from, events_of, reply, tool, user


def test_each_task_has_the_kind_of_its_own_request_and_the_segment_that_of_its_first():
    tables = build(
        *(user("fix it"), reply(), user("correction docs"), reply()),
        *(user("request review"), reply(), user("other"), reply()),
    )
    assert tables.tasks["task_kind"].to_list() == ["fix", "review"]
    assert tables.segments["task_kind"].to_list() == ["fix"]


def test_a_logged_task_type_leaves_the_kind_to_the_classifier():
    segments = build(user("docs", task_type="billing"), reply()).segments
    assert segments.select("task_type", "task_kind").row(0) == ("billing", "docs")


def test_work_with_no_request_has_no_kind():
    for script in ([tool(), reply(), user("confirm")], [user(" "), reply()]):
        tables = build(*script)
        assert tables.tasks["task_kind"].to_list() == [None]
        assert tables.segments["task_kind"].to_list() == [None]


def test_the_classifier_is_told_how_the_main_agents_reply_ended():
    class Recorder(LabelReader):
        def classify_turns(self, texts, agent_tails=None):
            self.tails = list(agent_tails)
            return super().classify_turns(texts)

    script = [
        *(user(), reply(text="Shall I?\n"), reply(text="Mine.", agent_id="sub"), user()),
        *(reply(text="Reading."), tool(), user()),
    ]
    recorder = Recorder()
    build_from(events_of(script), classifier=recorder)
    assert recorder.tails == ["Shall I?", ""]
