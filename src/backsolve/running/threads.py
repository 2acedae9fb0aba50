"""Small matrices are slower on many threads, and their rounding then depends on how many."""

import sys
from collections.abc import Callable
from functools import lru_cache, wraps
from typing import Any, ParamSpec, TypeVar

from threadpoolctl import ThreadpoolController

Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")


def with_one_blas_thread(function: Callable[Arguments, Result]) -> Callable[Arguments, Result]:
    """Only for the length of the call, so that a model in the same process keeps its threads."""

    @wraps(function)
    def limited(*args: Arguments.args, **kwargs: Arguments.kwargs) -> Result:
        libraries = _blas_libraries("scipy.linalg" in sys.modules)
        many = [(lib, count) for lib in libraries if (count := lib.get_num_threads() or 1) > 1]
        for library, _ in many:
            library.set_num_threads(1)
        try:
            return function(*args, **kwargs)
        finally:
            for library, count in many:
                library.set_num_threads(count)

    return limited


@lru_cache
def _blas_libraries(scipy_is_loaded: bool) -> list[Any]:
    """Finding them takes milliseconds. SciPy brings its own."""
    return list(ThreadpoolController().select(user_api="blas").lib_controllers)
