import resource

import pytest

from netlift.core.frame_stack import with_roomy_stack


def nested(depth):
    return depth and 1 + nested(depth - 1)


def test_the_result_or_the_error_reaches_the_caller():
    assert with_roomy_stack(lambda: nested(500)) == 500
    with pytest.raises(RecursionError):
        with_roomy_stack(lambda: nested(-1))


def test_repeated_deep_calls_need_no_new_pages():
    before = resource.getrusage(resource.RUSAGE_SELF).ru_minflt
    with_roomy_stack(lambda: [nested(500) for _ in range(2_000)])
    assert resource.getrusage(resource.RUSAGE_SELF).ru_minflt - before < 2_000
