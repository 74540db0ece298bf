"""Progress on standard error: a bar on a terminal or in a notebook, and lines in a log."""

import contextlib
import datetime
import sys
import threading
import time
from collections.abc import Callable, Iterator

LOG_SECONDS = 10.0
"""The time between lines in a log."""


class _Tally:
    """Counts runs from several threads."""

    def __init__(self, runs: int, done: int) -> None:
        self.runs, self.done_before, self.done = runs, done, float(done)
        self.began, self.lock = time.monotonic(), threading.Lock()

    def add(self, runs: float) -> None:
        with self.lock:
            self.done += runs

    def __str__(self) -> str:
        count = f"{self.done:,.0f} of {self.runs:,} runs"
        if self.done <= self.done_before:
            return count
        rate = (self.done - self.done_before) / (time.monotonic() - self.began)
        left = datetime.timedelta(seconds=round(min(max(self.runs - self.done, 0) / rate, 1e9)))
        return f"{count}, {rate:,.{0 if rate >= 10 else 2}f} runs/s, {left} left"


@contextlib.contextmanager
def progress_bar(
    label: str, runs: int, show: bool | None, done: int = 0
) -> Iterator[Callable[[float], None]]:
    """Yields a function to call with each further number of runs that is done.

    If `show` is None, it shows only on a terminal or in a notebook.
    """
    if show is False:
        yield lambda runs: None
        return
    from rich import progress
    from rich.console import Console

    console, tally = Console(stderr=True), _Tally(runs, done)
    live = console.is_terminal or console.is_jupyter
    bar = progress.Progress(
        progress.TextColumn("{task.description}", markup=False),
        progress.BarColumn(),
        progress.TextColumn("{task.fields[tally]}"),
        console=console,
        transient=show is None,
        redirect_stdout=False,
    )
    task, next_line = bar.add_task(label, total=runs, completed=done, tally=tally), LOG_SECONDS

    def log() -> None:
        if show and not live:
            sys.stderr.write(f"{label}: {tally}\n")

    def advance(runs: float) -> None:
        nonlocal next_line
        tally.add(runs)
        bar.advance(task, runs)
        if (elapsed := time.monotonic() - tally.began) >= next_line:
            next_line = elapsed + LOG_SECONDS
            log()

    with bar if live else contextlib.nullcontext():
        log()
        yield advance
        log()
