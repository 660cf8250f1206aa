"""Holds linear algebra to one thread, which adds in one order on any machine."""

from contextlib import AbstractContextManager
from functools import cache

# SciPy has a BLAS of its own, which must be loaded before the search for them.
import scipy.linalg  # noqa: F401
from threadpoolctl import ThreadpoolController

# The search takes longer than a small estimate.
_controller = cache(ThreadpoolController)


def one_thread() -> AbstractContextManager[object]:
    limit: AbstractContextManager[object] = _controller().limit(limits=1, user_api="blas")
    return limit
