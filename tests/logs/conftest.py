import pytest

from tests.logs.samples import jsonl


@pytest.fixture
def save(tmp_path):
    """Writes bytes, text or records to a file, and gives its path."""

    def save(content, name="log"):
        if isinstance(content, str):
            content = content.encode()
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else jsonl(content))
        return path

    return save
