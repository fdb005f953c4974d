"""The `evalgate` command, and the one place where a failure becomes a message and an exit code."""

import gc
import os
import sys
from collections.abc import Mapping, Sequence
from importlib import import_module
from typing import Any

import click

from evalgate import __version__
from evalgate.cli.console import no_color, say
from evalgate.errors import CANNOT_RUN, EvalgateError

_INTERRUPTED = 130

# Each command's line in the help. They stand here so that `--help` need not import the commands.
_COMMANDS = {
    "accept": "Accept a deliberate drop, or a weaker gate, in this change.",
    "baseline": "Record results for later changes to be compared with.",
    "compile": "Turn traces and incidents into a pack of regression cases.",
    "gate": "Say pass, warn or block.",
    "ingest": "Keep the failing, marked and golden traces of a dump.",
    "init": "Set a repository up, overwriting nothing.",
    "inspect": "Summarise traces, incidents, packs, results, baselines or rubrics.",
    "lint": "Validate and lint rubrics.",
    "record": "Add this commit's results to the history.",
    "replay": "Run a pack's cases against your code, and write the run.",
    "report": "Write an evidence report.",
    "reproduce": "Recompute a verdict from its evidence file, offline.",
    "run": "Run the evals, rerun what is in doubt, and say pass, warn or block.",
    "schema": "Print the JSON Schema of the config or of a file format.",
    "score": "Score outputs from labels, or from references.",
    "trend": "Show what the history holds, by suite and by case.",
    "waive": "Accept known failures for a time, in the config.",
}
_QA_COMMANDS = {
    "agreement": "Measure how far reviewers agree.",
    "card": "Write a dataset card from metadata and the data.",
    "diff-rubric": "Show what changed between two versions of a rubric.",
    "drift": "Find reviewers whose labels changed over time.",
    "judge-calibrate": "Compare judges with human gold and with each other.",
    "leakage-check": "Find duplicate items, and items that occur in a corpus.",
    "sample": "Choose outputs for people to review.",
    "weight-calibrate": "Show how a ranking of models depends on the weights.",
}
_HOOKS = {
    "gate": "Judge what is staged against HEAD.",
    "lint": "Lint the staged rubrics.",
    "pack": "Check the staged packs against their staged sources.",
}
# What EvalKit and EvalOrigin call the commands that have other names here.
_FORMER_NAMES = {
    **{name: f"qa {name}" for name in _QA_COMMANDS},
    "dataset-card": "qa card",
    "validate-rubric": "lint --schema-only",
    "lint-rubric": "lint",
    "cases": "compile --emit cases",
    "rubric": "compile --emit rubrics",
    "fixtures": "compile --emit fixtures",
}


class LazyGroup(click.Group):
    """A group that lists stand-ins for its commands, and imports one from `cli/commands/` only to run it."""

    def __init__(self, name: str, summaries: Mapping[str, str], prefix: str = "", **settings: Any) -> None:
        stand_ins = [click.Command(name, help=summary) for name, summary in summaries.items()]
        super().__init__(name, stand_ins, **settings)
        self.prefix = prefix

    def resolve_command(
        self, ctx: click.Context, args: list[str]
    ) -> tuple[str | None, click.Command | None, list[str]]:
        if args[0] in _FORMER_NAMES and args[0] not in self.commands:
            raise EvalgateError(f"`{args[0]}` has another name here", f"Use `evalgate {_FORMER_NAMES[args[0]]}`")
        name, command, rest = super().resolve_command(ctx, args)
        if name is not None and not isinstance(command, click.Group):
            command = import_module(f"evalgate.cli.commands.{self.prefix}{name.replace('-', '_')}").run
        return name, command, rest


@click.group(
    cls=LazyGroup,
    summaries=_COMMANDS,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110},
    epilog="\b\nExit codes: 0 pass, 1 findings, 2 could not run, 10 warn, 20 block.\n"
    "Start with `evalgate init`; every command's --help has an example.",
)
@click.version_option(__version__, message="evalgate %(version)s")
@no_color
def evalgate() -> None:
    """The release gate for LLM evals."""


@evalgate.group(cls=LazyGroup, summaries=_QA_COMMANDS, prefix="qa_")
@no_color
def qa() -> None:
    """Check reviewers, judges, datasets and rubric changes."""


@evalgate.group(cls=LazyGroup, summaries=_HOOKS, prefix="hook_")
def hook() -> None:
    """The pre-commit hooks. They judge what is staged."""


def run(arguments: Sequence[str]) -> int:
    """Run a command and return its exit code."""
    try:
        with evalgate.make_context("evalgate", list(arguments)) as context:
            return int(evalgate.invoke(context))
    except click.exceptions.Exit as done:
        return done.exit_code
    except click.ClickException as error:
        error.show()
    except EvalgateError as error:
        say(f"error: {error}")
    except (KeyboardInterrupt, click.Abort):
        say("Interrupted.")
        return _INTERRUPTED
    except BrokenPipeError:
        # Python would report the closed pipe again while it exits.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    except RecursionError:
        say("error: an input is nested too deeply. Keep nesting within 100 levels.")
    except MemoryError:
        say("error: out of memory. Split the input, or use a larger machine.")
    except OSError as error:
        say(f"error: {error}. Check the path, its permissions and the free space.")
    except Exception as error:
        if os.environ.get("EVALGATE_DEBUG"):
            raise
        say(f"error: a bug in evalgate ({error!r}). Please report it; EVALGATE_DEBUG=1 shows where it happened.")
    return CANNOT_RUN


def main() -> None:
    # Rows hold no cycles, so frequent collections would only walk them again and again.
    gc.set_threshold(20_000_000)
    # No command multiplies large matrices, and starting a thread for each core slows NumPy's import.
    if {"replay", "run"}.isdisjoint(sys.argv):
        os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    else:
        from evalgate.processes import interrupt_on_termination

        interrupt_on_termination()
    sys.exit(run(sys.argv[1:]))
