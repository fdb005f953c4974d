"""A suite's command on one commit: from a call of it to the run that it made."""

import glob
import os
import shutil
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path

from evalgate.errors import EvalgateError
from evalgate.files.source import Source
from evalgate.files.tree import Disk
from evalgate.gate.inputs import Inputs
from evalgate.gate.load import suite_run
from evalgate.harness.command import Ending, call
from evalgate.harness.wanted import Wanted, command_environment
from evalgate.importers.detect import detect
from evalgate.model.run import Run

_RESULT_SUFFIXES = (".json", ".jsonl", ".ndjson", ".csv", ".tsv", ".xml", ".eval", ".yaml", ".yml")


@dataclass
class Runner:
    """`inputs` say how to read the results. The command runs in `folder`. `tool` is known after a full run."""

    inputs: Inputs
    folder: str
    environment: Mapping[str, str]
    tool: str | None = None

    def __call__(self, wanted: Sequence[Wanted] | None) -> Run:
        """A rerun, which leaves the suite's own result files as they were."""
        with self.leaving_own_files(), self.results(wanted) as results:
            inputs = replace(self.inputs, tree=Disk(), named_runs=(), results_folder=results)
            for source in inputs.result_files:
                source.allows_repeats = True
            return suite_run(inputs) or Run()

    @contextmanager
    def results(self, wanted: Sequence[Wanted] | None) -> Iterator[str]:
        """Call the command, and give a temporary folder with just the result files that it made."""
        suite = self.inputs.suite
        with tempfile.TemporaryDirectory(prefix="evalgate-", ignore_cleanup_errors=True) as scratch:
            output, results = os.path.join(scratch, "output"), os.path.join(scratch, "results")
            os.mkdir(output)
            before = {path: _stamp(path) for path in self._own_files()}
            environment = command_environment(self.environment, output, wanted, self.tool, scratch)
            ending = call(suite.command or "", self.folder, environment, suite.timeout, self.inputs.redactor)

            made = {path: path.relative_to(output) for path in self._result_files(output)}
            if not made:
                rewritten = [path for path in self._own_files() if _stamp(path) != before.get(path)]
                made = {path: Path(f"{number:06}", path.name) for number, path in enumerate(rewritten)}
            if not any(path.stat().st_size for path in made):
                raise _no_results(ending)
            for path, name in made.items():
                Path(results, name).parent.mkdir(parents=True, exist_ok=True)
                shutil.copyfile(path, Path(results, name))
            yield results

    @contextmanager
    def leaving_own_files(self) -> Iterator[None]:
        """The full run must outlast the reruns, which may write to the same paths."""
        with tempfile.TemporaryDirectory(prefix="evalgate-") as folder:
            copies = {path: Path(folder, str(number)) for number, path in enumerate(self._own_files())}
            for path, copy in copies.items():
                shutil.copy2(path, copy)
            try:
                yield
            finally:
                for path in self._own_files():
                    if path not in copies:
                        path.unlink()
                for path, copy in copies.items():
                    if not path.exists() or _stamp(path) != _stamp(copy):
                        path.parent.mkdir(parents=True, exist_ok=True)
                        shutil.copy2(copy, path)

    def _own_files(self) -> list[Path]:
        """A command may as well write to the paths that the suite names."""
        paths = []
        for pattern in self.inputs.suite.result_paths:
            paths += Disk().matching(os.path.join(glob.escape(self.folder), pattern))
        return list(map(Path, paths))

    def _result_files(self, output: str) -> list[Path]:
        """Without the logs and summaries beside them. If none is recognised, the reader gets to say why."""
        sources = [Source.of(path, self.inputs.fields) for path in Disk().matching(f"{glob.escape(output)}/**")]
        sources = [source for source in sources if source.suffix in _RESULT_SUFFIXES]
        if len(sources) > 1 and not (self.inputs.suite.labels or self.inputs.suite.predictions):
            sources = [source for source in sources if detect(source).kind == "run"] or sources
        return [Path(source.name) for source in sources]


def _stamp(path: Path) -> tuple[int, int]:
    return path.stat().st_mtime_ns, path.stat().st_size


def _no_results(ending: Ending) -> EvalgateError:
    cause = f"the command left no results, and exited with {ending.exit_code}; {ending.describe()}"
    return EvalgateError(cause, "Have it write its results into the folder `$EVALGATE_OUTPUT`")
