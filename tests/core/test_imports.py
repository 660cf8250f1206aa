import gc
import sys

import pytest

from netlift.core.imports import lasting_imports


def test_objects_are_exempted_only_when_a_module_is_imported(tmp_path, monkeypatch):
    (tmp_path / "large_library.py").write_text("TABLE = [[] for _ in range(10)]")
    monkeypatch.syspath_prepend(tmp_path)
    with lasting_imports():
        import large_library
    assert not any(each is large_library.TABLE for each in gc.get_objects())

    later = []
    with lasting_imports():
        import large_library
    assert any(each is later for each in gc.get_objects())
    del sys.modules["large_library"]


def test_the_collector_goes_on_after_a_failed_import():
    with pytest.raises(ImportError), lasting_imports():
        import no_such_library  # noqa: F401
    assert gc.isenabled()
