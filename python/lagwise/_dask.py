"""What tasks on Dask workers share."""

from collections.abc import Iterator
from contextlib import contextmanager

from lagwise._core import runtime


@contextmanager
def worker_threads() -> Iterator[None]:
    """Keep this thread's calls to itself: Dask already runs one task for each core."""
    previous = runtime.set_alone(True)
    try:
        yield
    finally:
        runtime.set_alone(previous)
