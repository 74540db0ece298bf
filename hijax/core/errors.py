"""The error for a user's mistake."""

import difflib
from collections.abc import Iterable


class InputError(ValueError):
    """A mistake in what the user gave. The message names the cause and the remedy."""


def unknown_name(argument: str, name: object, valid: Iterable[str]) -> InputError:
    """The error for a `name` that is not among the `valid` ones, with the nearest of them."""
    choices = list(valid)
    nearest = difflib.get_close_matches(str(name).lower(), choices, n=1, cutoff=0.5)
    hint = f" Did you mean {nearest[0]!r}?" if nearest else ""
    return InputError(f"Unknown {argument} {name!r}.{hint} Choose from: {', '.join(choices)}.")


def size_text(count: float) -> str:
    """A number of bytes in the unit that suits it.

    Examples:
        >>> size_text(3 * 2**19), size_text(700)
        ('1.5 MiB', '700 bytes')
    """
    for power, unit in ((3, "GiB"), (2, "MiB"), (1, "KiB")):
        if count >= 1024**power:
            return f"{count / 1024**power:,.1f} {unit}"
    return f"{count:,.0f} bytes"
