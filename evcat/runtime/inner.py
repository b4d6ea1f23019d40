"""What keeps kernels that call many others quick to compile."""

from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba
import numpy as np

F = TypeVar("F", bound=Callable[..., Any])

int64: Any = np.int64  # A constant that is not cast compiles its callee once more.


def inner(function: F) -> F:
    """A function that only kernels call. It needs no wrapper for Python, and no cache."""
    options = {"no_cpython_wrapper": True, "no_cfunc_wrapper": True}
    return cast(F, numba.njit(error_model="numpy", **options)(function))  # type: ignore[call-overload]
