"""The thread count."""

from typing import overload

from lagwise import _checks
from lagwise._core import runtime


class _Restore:
    """Puts the previous thread count back at the end of a ``with`` block."""

    def __init__(self, previous: int) -> None:
        self._previous = previous

    def __enter__(self) -> None:
        pass

    def __exit__(self, *_: object) -> None:
        runtime.set_threads(self._previous)

    def __repr__(self) -> str:
        return f"<lagwise threads: {runtime.get_threads()}>"


@overload
def threads() -> int: ...
@overload
def threads(n: int) -> _Restore: ...
def threads(n: int | None = None) -> int | _Restore:
    """Set how many threads work on each call, for good or for a ``with`` block.

    The default is ``LAGWISE_NUM_THREADS``, else ``OMP_NUM_THREADS``, else the usable cores. The
    setting holds for the whole process. No result depends on it.

    Parameters
    ----------
    n : int, optional
        The count; at most 1,024 are used. Without it, the present count is returned.

    Examples
    --------
    >>> with lw.threads(1):
    ...     lw.threads()
    1
    """
    previous = runtime.get_threads()
    if n is None:
        return previous
    runtime.set_threads(_checks.count("n", n, 1))
    return _Restore(previous)
