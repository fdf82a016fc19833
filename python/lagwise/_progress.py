"""A progress bar that appears only when a call takes long."""

import sys
import time
from typing import Any

from lagwise import _checks

#: Seconds before a bar appears.
DELAY = 2.0


class Progress:
    """A context manager that the core, or a Python loop, calls with ``(done, total)``."""

    def __init__(self, label: str) -> None:
        self._label = label
        self._due = time.monotonic() + DELAY
        self._bar: Any = None

    def __enter__(self) -> "Progress":
        return self

    def __call__(self, done: int, total: int) -> None:
        if self._bar is not None:
            self._bar.update(done - self._bar.n)
        elif total and time.monotonic() >= self._due:
            self._due = float("inf")
            self._open(done, total)

    def _open(self, done: int, total: int) -> None:
        try:
            tqdm = _checks.optional_module("tqdm.auto", "a progress bar").tqdm
        except ImportError as error:
            print(f"{self._label}: {done} of {total} done ({error})", file=sys.stderr)
        else:
            self._bar = tqdm(desc=self._label, initial=done, total=total, leave=False)

    def __exit__(self, *_: object) -> None:
        if self._bar is not None:
            self._bar.close()
