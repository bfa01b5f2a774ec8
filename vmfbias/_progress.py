"""The one kind of progress bar that the module shows."""

from collections.abc import Iterable
from typing import TypeVar

from tqdm import tqdm

Item = TypeVar("Item")

MOST_TURNS = 2**62
"""No loop gets this far, and a longer range has no length for a bar to read."""


def progress(items: Iterable[Item], label: str, total: int | None = None) -> Iterable[Item]:
    """Iterate, showing a bar after three seconds. ``TQDM_DISABLE=1`` hides it."""
    bar: Iterable[Item] = tqdm(items, desc=label, total=total, delay=3, leave=False)
    return bar
