import pytest

from netlift.core.frame_stack import with_roomy_stack


def nested(depth):
    return depth and 1 + nested(depth - 1)


def test_the_result_or_the_error_reaches_the_caller():
    assert with_roomy_stack(lambda: nested(500)) == 500
    with pytest.raises(RecursionError):
        with_roomy_stack(lambda: nested(-1))
