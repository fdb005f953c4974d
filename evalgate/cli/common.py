"""What every command shares: its options, its inputs and its output.

Modules of this package import only click at the top, so that `--help` and the hooks start quickly.
"""

from __future__ import annotations

import functools
import os
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from itertools import chain, count
from typing import TYPE_CHECKING, Any

import click

from evalgate.errors import EvalgateError

if TYPE_CHECKING:
    from evalgate.files.source import FieldMap, Source
    from evalgate.gate.config import Config
    from evalgate.redact import Redactor
    from evalgate.report.document import Document


_SUFFIX_FORMATS = {".txt": "text", ".md": "markdown", ".htm": "html", ".xml": "junit", ".ndjson": "jsonl"}


class Call:
    """One invocation's shared options."""

    def __init__(self, format: str, out: str | None, config: str | None, maps: dict[str, str]) -> None:
        self.format, self.out, self.config_path, self.maps = format, out, config, maps

    @functools.cached_property
    def fields(self) -> FieldMap:
        from evalgate.files.source import FieldMap

        return FieldMap(self.maps)

    @functools.cached_property
    def config(self) -> Config:
        """The project's config, or the defaults where there is none."""
        from evalgate.gate.config import load_config

        return load_config(self.config_path)

    @property
    def redactor(self) -> Redactor:
        return self.config.redact.redactor()

    def source(self, path: str) -> Source:
        from evalgate.files.source import Source

        return Source.of(path, self.fields)

    def sources(self, paths: Iterable[str]) -> list[Source]:
        return [self.source(path) for path in paths]

    def emit(self, data: Any, view: Callable[[], Document], **special: Callable[[], bytes | Iterable[bytes]]) -> None:
        """Write a result in the chosen format. `special` holds formats that the command renders in its own way."""
        from evalgate.files.write import to_json, to_jsonl

        if render := special.get(self.format.replace("-", "_")):
            self.write(render())
        elif self.format in ("json", "jsonl"):
            self.write(to_json(data) if self.format == "json" else to_jsonl([data]))
        elif self.format == "text":
            from evalgate.report.terminal import render_text

            text = render_text(view())
            self.write((text if self.out is None and _colour(sys.stdout) else click.unstyle(text)).encode())
        elif self.format == "markdown":
            from evalgate.report.markdown import render_markdown

            self.write(render_markdown(view(), self.redactor).encode())
        else:
            from evalgate.report.html import render_html

            self.write(render_html(view(), self.redactor).encode())

    def write(self, content: bytes | Iterable[bytes]) -> None:
        """Results go to `--out`, atomically, or else to standard output."""
        from evalgate.files.write import write_file

        self.fields.require_all_found()
        if self.out is not None:
            write_file(self.out, content)
            say(f"Wrote {self.out}")
            return
        for chunk in [content] if isinstance(content, bytes) else content:
            # click translates colour codes for a Windows console only when it is given text.
            click.echo(chunk.decode() if sys.stdout.isatty() else chunk, nl=False)


def protect_inputs(outputs: Iterable[str | None], inputs: Sequence[Any]) -> None:
    """An input is any text that names a file, also as a glob or after `SUITE=`."""
    for out in filter(os.path.isfile, filter(None, outputs)):
        from glob import glob

        spellings = {name for text in inputs if isinstance(text, str) for name in (text, text.partition("=")[2])}
        paths = chain(spellings, *(glob(name, recursive=True) for name in spellings))
        if any(os.path.isfile(path) and os.path.samefile(path, out) for path in paths):
            raise EvalgateError("is both an input and the output", "Write to another file", out)


def say(message: str, colour: str | None = None) -> None:
    """A message for the person, on standard error."""
    from evalgate.report.terminal import sentence

    click.secho(sentence(message), err=True, fg=colour, color=_colour(sys.stderr))


@contextmanager
def progress(label: str, total: int | None = None) -> Iterator[Callable[[int], None]]:
    """A function to call with each amount of work done. It draws on standard error, if that is a terminal."""
    steps = count() if total is None else range(total)
    with click.progressbar(steps, label=label, file=sys.stderr, show_pos=True, hidden=not sys.stderr.isatty()) as bar:
        yield bar.update


def _colour(stream: Any) -> bool:
    return stream.isatty() and not os.environ.get("NO_COLOR") and not _plain()


def _plain() -> bool:
    context = click.get_current_context(silent=True)
    return context is not None and "no_color" in context.meta


no_color = click.option(
    "--no-color",
    is_flag=True,
    expose_value=False,
    help="Plain output, as with NO_COLOR=1.",
    callback=lambda context, _, given: given and context.meta.update(no_color=True),
)


def _parse_maps(_: click.Context, __: click.Parameter, given: Sequence[str]) -> dict[str, str]:
    pairs = [text.partition("=") for text in given]
    if not all(field and path for field, _, path in pairs):
        raise click.BadParameter("write it as FIELD=PATH, such as score=metrics.accuracy")
    return {field: path for field, _, path in pairs}


def command(
    name: str, *, example: str, formats: Sequence[str] = ("text", "json"), rewrites: bool = False
) -> Callable[[Callable[..., int | None]], click.Command]:
    """A command with the shared options. Its function takes a `Call` first and returns the exit code, if not 0.

    Only one that `rewrites` its output, keeping what is there, may have that file among its inputs.
    """

    def build(function: Callable[..., int | None]) -> click.Command:
        @functools.wraps(function)
        def run(format: str | None, out: str | None, config: str | None, maps: dict[str, str], **options: Any) -> int:
            out = None if out == "-" else out
            suffix = os.path.splitext((out or "").lower().removesuffix(".gz"))[1]
            implied = _SUFFIX_FORMATS.get(suffix, suffix[1:])
            chosen = format or (implied if implied in formats else formats[0])
            call = Call(chosen, out, config, maps)
            try:
                if not rewrites:
                    given = [value if isinstance(value, tuple) else (value,) for value in options.values()]
                    protect_inputs([out], [config, *chain.from_iterable(given)])
                return function(call, **options) or 0
            except EvalgateError as error:
                from evalgate.gate.config import redacted

                raise redacted(error, config) from None

        epilog = "\b\nExample:\n  " + example.replace("\n", "\n  ")
        built = click.command(name, epilog=epilog)(run)
        format_help = f"Output format.  [default: from the ending of --out, else {formats[0]}]"
        map_help = "Read a field under another name. Repeatable."
        for option in (
            click.option("--format", type=click.Choice(formats), help=format_help),
            click.option("-o", "--out", metavar="FILE", help="Write the result to this file."),
            click.option("--config", metavar="FILE", help="Config file.  [default: the nearest evalgate.toml]"),
            click.option("--map", "maps", metavar="FIELD=PATH", multiple=True, callback=_parse_maps, help=map_help),
            no_color,
        ):
            option(built)
        return built

    return build
