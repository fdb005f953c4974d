"""Messages, progress and colour, for the person at the terminal."""

import os
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from itertools import count
from typing import TextIO

import click

from evalgate.text import sentence

no_color = click.option(
    "--no-color",
    is_flag=True,
    expose_value=False,
    help="Plain output, as with NO_COLOR=1.",
    callback=lambda context, _, is_set: is_set and context.meta.update(no_color=True),
)


def say(message: str, colour: str | None = None) -> None:
    """A message for the person, on standard error. In CI that is a public log, so no secret goes there."""
    from evalgate.redact import Redactor

    click.secho(sentence(Redactor().text(message)), err=True, fg=colour, color=wants_colour(sys.stderr))


@contextmanager
def progress(label: str, total: int | None = None) -> Iterator[Callable[[int], None]]:
    """A function to call with each amount of work done. It draws on standard error, if that is a terminal."""
    steps = count() if total is None else range(total)
    with click.progressbar(steps, label=label, file=sys.stderr, show_pos=True, hidden=not sys.stderr.isatty()) as bar:
        yield bar.update


def wants_colour(stream: TextIO) -> bool:
    context = click.get_current_context(silent=True)
    if context is not None and "no_color" in context.meta:
        return False
    return stream.isatty() and not os.environ.get("NO_COLOR")
