"""The progress bar."""

import contextlib
from collections.abc import Callable, Iterator


@contextlib.contextmanager
def progress_bar(
    label: str, runs: int, show: bool | None, done: int = 0
) -> Iterator[Callable[[float], None]]:
    """Yields a function to call with each further number of runs that is done.

    The bar goes to standard error: if `show` is None, only where that is a terminal or notebook.
    """
    if show is False:
        yield lambda runs: None
        return
    from rich import progress
    from rich.console import Console

    console = Console(stderr=True)
    bar = progress.Progress(
        progress.TextColumn("{task.description}", markup=False),
        progress.BarColumn(),
        progress.TaskProgressColumn(),
        progress.TextColumn("{task.fields[rate]:,.0f} runs/s"),
        progress.TimeRemainingColumn(elapsed_when_finished=True),
        console=console,
        transient=show is None,
        disable=not (show or console.is_terminal or console.is_jupyter),
        redirect_stdout=False,
    )
    task = bar.add_task(label, total=runs, completed=done, rate=0)
    with bar:
        yield lambda runs: bar.update(task, advance=runs, rate=bar.tasks[0].speed or 0)
