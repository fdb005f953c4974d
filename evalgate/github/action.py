"""The Action's run: judge, then write the outputs, the summary and the comment, and only then fail."""

import os
import tempfile
from collections.abc import Callable, Mapping
from contextlib import suppress

from evalgate.errors import CANNOT_RUN, FAIL_ON, EvalgateError, exit_code
from evalgate.files.write import write_file
from evalgate.github.client import ApiError, Client
from evalgate.github.comment import pull_request_number, upsert_comment
from evalgate.github.event import lacking_secrets, read_event
from evalgate.github.job import Inputs, Rendered
from evalgate.redact import Redactor
from evalgate.report.annotations import annotation
from evalgate.text import inert, quote


def run_action(environment: Mapping[str, str], connect: Callable[[Mapping[str, str], str], Client] = Client) -> int:
    inputs = Inputs(*(environment.get(f"EVALGATE_{name.upper()}", "").strip() for name in Inputs._fields))

    def hidden(text: str) -> str:
        return text.replace(inputs.token, "***") if inputs.token else text

    try:
        rendered = _judged(inputs, environment)
        print(hidden(rendered.log))
        _publish(rendered, environment, hidden)
    except Exception as error:  # whatever went wrong, an earlier green comment must not stay
        rendered = _failure(error, environment)
        print(hidden(rendered.log))
        _publish(rendered, environment, hidden)
    if inputs.comment.lower() != "false":
        try:
            client = connect(environment, inputs.token)
            if number := pull_request_number(client, read_event(environment)):
                upsert_comment(client, number, inputs.key, hidden(rendered.comment))
        except ApiError as error:
            print(annotation("warning", hidden(_comment_trouble(error)), title="evalgate could not comment"))
    return CANNOT_RUN if rendered.verdict == "error" else exit_code(rendered.verdict, inputs.fail_on.lower())


def _judged(inputs: Inputs, environment: Mapping[str, str]) -> Rendered:
    if inputs.install_failed:
        raise EvalgateError("installing evalgate failed", "See the job's log, and run the job again")
    _refuse_invalid(inputs)
    if not os.path.isdir(inputs.working_directory or "."):
        raise EvalgateError(f"there is no folder {quote(inputs.working_directory)}", "Check `working-directory`")
    os.chdir(inputs.working_directory or ".")
    from evalgate.config.load import redacted_error
    from evalgate.github.render import judge_and_render

    try:
        return judge_and_render(inputs, environment)
    except EvalgateError as error:
        raise redacted_error(error, inputs.config or None) from None


def _refuse_invalid(inputs: Inputs) -> None:
    switch = ["true", "false"]
    for name, value, choices in (
        ("fail-on", inputs.fail_on, list(FAIL_ON)),
        ("comment", inputs.comment, switch),
        ("record", inputs.record or "false", switch),
        ("run-evals", inputs.run_evals or "false", switch),
    ):
        if value.lower() not in choices:
            raise EvalgateError(f"the input `{name}` is {quote(value)}", f"Use one of {', '.join(choices)}")
    if inputs.max_extra and not inputs.max_extra.isdecimal():
        raise EvalgateError(f"the input `max-extra` is {quote(inputs.max_extra)}", "Give a whole number of trials")


def _failure(error: Exception, environment: Mapping[str, str]) -> Rendered:
    said = str(error) if isinstance(error, EvalgateError) else f"A bug in evalgate ({error!r}). Please report it."
    said = inert(" ".join(Redactor().text(said).split())[:2000])
    text = (
        "## ❌ evalgate could not run\n\nThis change has not been judged, and the job fails.\n\n"
        f"```text\nerror: {said.replace('<!--', '<! --')}\n```\n"
    )
    with suppress(OSError, ValueError):
        if route := lacking_secrets(environment):
            text, said = f"{text}\n{route}\n", f"{said} {route}"
    log = annotation("error", said, title="evalgate could not run")
    return Rendered("error", "", log, text, text, {"report": ("evalgate-report.md", text.encode())})


def _publish(rendered: Rendered, environment: Mapping[str, str], hidden: Callable[[str], str]) -> None:
    folder = tempfile.mkdtemp(prefix="evalgate-", dir=environment.get("RUNNER_TEMP"))
    outputs = {"verdict": rendered.verdict, "fingerprint": rendered.fingerprint}
    for output, (name, content) in rendered.files.items():
        outputs[output] = os.path.join(folder, name)
        write_file(outputs[output], hidden(content.decode()).encode())
    lines = "".join(f"{name}={value}\n" for name, value in outputs.items())
    for variable, text in (("GITHUB_OUTPUT", lines), ("GITHUB_STEP_SUMMARY", hidden(rendered.summary))):
        if path := environment.get(variable):
            with open(path, "a", encoding="utf-8", newline="\n") as file:
                file.write(text)


def _comment_trouble(error: ApiError) -> str:
    hint = ""
    if error.status in (403, 404) and error.wait is None:
        hint = (
            " The job needs `permissions: pull-requests: write`, and a job's own `permissions` replace the workflow's."
            " A fork's token is always read-only."
        )
    return f"The verdict stands, and is in the job summary.{hint} GitHub said: {' '.join(str(error).split())[:300]}"
