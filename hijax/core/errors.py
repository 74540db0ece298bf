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
