"""The `evalgate` command, and the one place where a failure becomes a message and an exit code."""

import gc
import os
import sys
from collections.abc import Sequence

import click

from evalgate import __version__
from evalgate.cli import adopt, gate, hooks, pack, qa, report, rubric
from evalgate.cli.common import no_color, say
from evalgate.errors import CANNOT_RUN, EvalgateError

_INTERRUPTED = 130


@click.group(
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110},
    epilog="\b\nExit codes: 0 pass, 1 findings, 2 could not run, 10 warn, 20 block.\n"
    "Start with `evalgate init`; every command's --help has an example.",
)
@click.version_option(__version__, message="evalgate %(version)s")
@no_color
def evalgate() -> None:
    """The release gate for LLM evals."""


@evalgate.group("qa", commands=[*qa.COMMANDS, *rubric.QA_COMMANDS])
@no_color
def _qa() -> None:
    """Check reviewers, judges, datasets and rubric changes."""


for _command in (*rubric.COMMANDS, *pack.COMMANDS, *gate.COMMANDS, *report.COMMANDS, *adopt.COMMANDS, hooks.hook):
    evalgate.add_command(_command)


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
    except KeyboardInterrupt:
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
    gc.set_threshold(1_000_000)
    # No command multiplies large matrices, and starting a thread for each core slows NumPy's import.
    if "replay" not in sys.argv:
        os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    sys.exit(run(sys.argv[1:]))
