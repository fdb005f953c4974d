"""What every command shares: its options, its inputs and its output."""

import copy
import functools
import os
import re
import shlex
import sys
from collections.abc import Callable, Iterable, Sequence
from glob import glob
from typing import Any

import click

from evalgate.cli.console import no_color, say, wants_colour
from evalgate.cli.protect import protect_inputs, protect_project
from evalgate.config.load import load_config, redacted_error
from evalgate.config.settings import Config
from evalgate.errors import EvalgateError, NeedsOptions
from evalgate.files.source import FieldMap, Source
from evalgate.files.write import write_file, write_stream
from evalgate.redact import Redactor
from evalgate.report.document import Document
from evalgate.report.output import AnyResult, Content, render

_SUFFIX_FORMATS = {".txt": "text", ".md": "markdown", ".htm": "html", ".xml": "junit", ".ndjson": "jsonl"}


class Call:
    """One invocation's shared options."""

    def __init__(self, format: str, out: str | None, config: str | None, fields: FieldMap) -> None:
        self.format, self.out, self.config_path = format, out, config
        self.fields = fields

    @functools.cached_property
    def config(self) -> Config:
        """The project's config, or the defaults where there is none."""
        return load_config(self.config_path)

    @functools.cached_property
    def redactor(self) -> Redactor:
        return self.config.redact.redactor()

    def source(self, path: str) -> Source:
        return Source.of(path, self.fields)

    def sources(self, paths: Iterable[str]) -> list[Source]:
        """With globs expanded, which no shell does on Windows."""
        files = []
        for path in paths:
            matches = [] if os.path.exists(path) else sorted(glob(path, recursive=True))
            files += matches or [path]
        return [self.source(file) for file in files]

    def redirected(self, out: str | None, format: str) -> "Call":
        """The same invocation, writing to another place or in another format."""
        other = copy.copy(self)
        other.out, other.format = out, format
        return other

    def emit(self, result: AnyResult, document: Callable[[AnyResult], Document] | None = None) -> None:
        """Write a result in the chosen format. `document` takes the place of its view's own."""
        colour = self.out is None and wants_colour(sys.stdout)
        self.write(render(result, self.format, self.redactor, document=document, colour=colour))

    def write(self, content: Content) -> None:
        """To `--out`, atomically, or else to standard output. Only for what is redacted already, such as a pack."""
        self.fields.require_all_found()
        if self.out is not None:
            write_file(self.out, content)
            say(f"Wrote {self.out}")
            return
        for chunk in [content] if isinstance(content, bytes) else content:
            _print(_without_commands(chunk, self.format))


def _without_commands(chunk: bytes, format: str) -> bytes:
    """Standard output may be a CI job's log, in which the runner obeys `##[` and a line that starts with `::`."""
    if format == "github":
        # These commands are our own, and its view escapes what they quote.
        return chunk
    if format.endswith(("json", "jsonl", "sarif")):
        return chunk.replace(b"##[", rb"##\u005b")
    return re.sub(rb"(?m)((?:^|\r)[^\S\n\r]*)::", rb"\1: :", chunk).replace(b"##[", b"## [")


def _print(chunk: bytes) -> None:
    if sys.stdout.isatty():
        # click translates colour codes for a Windows console only when it is given text.
        click.echo(chunk.decode(), nl=False)
        return
    try:
        sys.stdout.flush()
        write_stream(sys.stdout.buffer, chunk)
    except BrokenPipeError:
        raise
    except OSError as error:
        # Python would try the rest again while it exits, and change the exit code.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        cause = f"the output was cut short ({error.strerror})"
        raise EvalgateError(cause, "Check the free space, and write it again with `-o`") from None


def _parse_maps(_: click.Context, __: click.Parameter, texts: Sequence[str]) -> dict[str, str]:
    pairs = [text.partition("=") for text in texts]
    if not all(field and path for field, _, path in pairs):
        raise click.BadParameter("write it as FIELD=PATH, such as score=metrics.accuracy")
    return {field: path for field, _, path in pairs}


def _format_of(out: str | None, formats: Sequence[str]) -> str:
    """The format that a file's ending implies, or else the command's first."""
    suffix = os.path.splitext((out or "").lower().removesuffix(".gz"))[1]
    implied = _SUFFIX_FORMATS.get(suffix, suffix[1:])
    return implied if implied in formats else formats[0]


def _flattened(options: dict[str, Any]) -> list[Any]:
    values: list[Any] = []
    for value in options.values():
        values += value if isinstance(value, tuple) else [value]
    return values


class _Command(click.Command):
    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        """Keep the command as it was given, for an error that can complete it."""
        below_root = ctx.command_path.removeprefix(ctx.find_root().command_path)
        ctx.meta["command"] = shlex.join(["evalgate", *below_root.split(), *args])
        return super().parse_args(ctx, args)


def command(
    name: str, *, example: str, formats: Sequence[str] = ("text", "json"), rewrites: str | None = None
) -> Callable[[Callable[..., int | None]], click.Command]:
    """A command with the shared options. Its function takes a `Call` first and returns the exit code, if not 0.

    `rewrites` is the key of the config whose files this command keeps up to date, and so may write.
    """

    def build(function: Callable[..., int | None]) -> click.Command:
        @functools.wraps(function)
        def run(format: str | None, out: str | None, config: str | None, maps: dict[str, str], **options: Any) -> int:
            out = None if out == "-" else out
            fields = FieldMap(maps, scale=options.pop("score_scale", None))
            try:
                # Such a command reads its output on purpose, or has its own check.
                protect_inputs([out], [config] if rewrites else [config, *_flattened(options)])
                protect_project(out, config, rewrites)
                return function(Call(format or _format_of(out, formats), out, config, fields), **options) or 0
            except NeedsOptions as error:
                raise redacted_error(error.after(click.get_current_context().meta["command"]), config) from None
            except EvalgateError as error:
                raise redacted_error(error, config) from None

        epilog = "\b\nExample:\n  " + example.replace("\n", "\n  ")
        built = click.command(name, cls=_Command, epilog=epilog)(run)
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
