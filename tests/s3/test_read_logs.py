"""`netlift.read_logs` on S3."""

import gzip

import pytest

import netlift
from netlift.logs.s3_files import S3File
from tests.homes import day_of_sessions, write_log


@pytest.fixture
def uploaded(s3, logs):
    for day in ("2026-03-01", "2026-03-02"):
        content = write_log(logs / f"{day}.jsonl", day_of_sessions(day)).read_bytes()
        s3.objects[f"logs/{day}.jsonl.gz"] = gzip.compress(content)
    return "s3://bucket/logs"


def test_s3_gives_the_events_that_a_disk_gives(uploaded, logs):
    local = netlift.read_logs(logs)
    assert netlift.read_logs(uploaded).equals(local)
    assert netlift.read_logs(uploaded, logs).height == local.height
    one_day = netlift.read_logs(f"{uploaded}/2026-03-01.jsonl.gz")
    assert one_day.equals(netlift.read_logs(logs / "2026-03-01.jsonl"))


@pytest.mark.parametrize(
    ("url", "cause"),
    [
        ("s3://other/logs", "NoSuchBucket"),
        ("s3://bucket/log", "no such object"),
        ("gs://bucket/logs", "s3://BUCKET"),
    ],
)
def test_a_wrong_address_is_bad_input(uploaded, url, cause):
    with pytest.raises(netlift.InputError, match=cause):
        netlift.read_logs(url)


def test_an_object_that_cannot_be_read_is_warned_of(uploaded, monkeypatch):
    def fail_on_second_day(file, open_object=S3File.open):
        if "03-02" in file.path:
            raise OSError(5, "S3 answered SlowDown")
        return open_object(file)

    monkeypatch.setattr(S3File, "open", fail_on_second_day)
    with pytest.warns(UserWarning, match="left out 1 file"):
        assert netlift.read_logs(uploaded).height == 16
