name: evalgate
description: Gate a change on its LLM evals, and explain the verdict in one pull request comment.
branding:
  icon: check-circle
  color: green

inputs:
  config:
    description: The config file. By default, the nearest evalgate.toml or pyproject.toml.
    default: ""
  working-directory:
    description: The project's folder, for a monorepo.
    default: "."
  suite:
    description: Only these suites of the config, one a line.
    default: ""
  record:
    description: On the default branch, add the results to the history in place of gating (true or false).
    default: "false"
  run-evals:
    description: Run each suite's command, and rerun what is in doubt on both commits (true or false).
    default: "false"
  max-extra:
    description: With run-evals, the most trials to add. By default, ten for each case.
    default: ""
  artifact:
    description: The name under which the workflow uploads the evidence. The comment then says how to fetch it.
    default: ""
  run:
    description: Result files to use in place of the config's, one a line, as FILE or SUITE=FILE. Globs work.
    default: ""
  baseline:
    description: Baseline files to use in place of the config's, one a line, as FILE or SUITE=FILE.
    default: ""
  base:
    description: The commit that baselines come from. By default, the one that the event names.
    default: ""
  fail-on:
    description: The mildest verdict that fails the job (block, warn or never).
    default: block
  comment:
    description: Whether to comment on the pull request (true or false).
    default: "true"
  comment-key:
    description: Tells this job's comment from another's. By default, the working directory and the config.
    default: ""
  token:
    description: The token for the comment, and for git where the checkout left it none.
    default: ${{ github.token }}
  python:
    description: A Python 3.11+ interpreter to build the private environment with. By default, one is looked for.
    default: ""
  evidence:
    description: An evidence file to report on, in place of running the gate. For commenting on forks.
    default: ""

outputs:
  verdict:
    description: pass, warn or block; error if evalgate could not run.
    value: ${{ steps.gate.outputs.verdict }}
  fingerprint:
    description: The hash of the inputs, the policy and the outcome.
    value: ${{ steps.gate.outputs.fingerprint }}
  report:
    description: The path of the Markdown report.
    value: ${{ steps.gate.outputs.report }}
  json:
    description: The path of the verdict as JSON.
    value: ${{ steps.gate.outputs.json }}
  html:
    description: The path of the report as a web page, with whole replies.
    value: ${{ steps.gate.outputs.html }}
  evidence:
    description: The path of the file that `evalgate reproduce` reads.
    value: ${{ steps.gate.outputs.evidence }}

runs:
  using: composite
  steps:
    - name: Install evalgate in a private environment
      id: install
      shell: bash
      env:
        EVALGATE_PYTHON: ${{ inputs.python }}
      run: |
        candidates=(python3 python "${RUNNER_TOOL_CACHE:-}"/Python/3.1[1-9]*/*/{bin/python3,python.exe})
        if [ -n "$EVALGATE_PYTHON" ]; then candidates=("$EVALGATE_PYTHON"); fi
        python=
        for candidate in "${candidates[@]}"; do
          if "$candidate" -I -c 'import sys; sys.exit(sys.version_info < (3, 11))' 2>/dev/null; then
            python=$candidate
            break
          fi
        done
        if [ -z "$python" ]; then
          echo '::error title=evalgate::Found no Python 3.11 or newer. Install one, and name it in the python input.'
          exit 2
        fi

        home="$RUNNER_TEMP/evalgate-$(echo "$GITHUB_ACTION_PATH $python" | cksum | cut -d ' ' -f 1)"
        private="$home/bin/python"
        if [ "$RUNNER_OS" = Windows ]; then private="$home/Scripts/python.exe"; fi
        # -I and --no-config keep the pull request's own files out of it.
        pip=(-I -m pip install --quiet --disable-pip-version-check --no-user --no-compile)
        pinned=(--no-deps --only-binary :all: --requirement "$GITHUB_ACTION_PATH/requirements.txt")
        itself=(--no-deps --no-build-isolation "$GITHUB_ACTION_PATH")
        with_uv() {
          [ -z "${PIP_NO_INDEX:-}" ] || return 1
          index=${PIP_INDEX_URL:-$("$python" -I -m pip config get global.index-url || echo https://pypi.org/simple)}
          uv=("$home-uv/bin/uv" pip install --quiet --no-config --no-cache --python "$private")
          "$python" "${pip[@]}" --no-deps --only-binary :all: --target "$home-uv" uv==0.14.0 &&
            "$python" -I -m venv --without-pip "$home" &&
            UV_DEFAULT_INDEX=${UV_DEFAULT_INDEX:-$index} "${uv[@]}" "${pinned[@]}" &&
            "${uv[@]}" --offline "${itself[@]}"
        }
        # pip takes twice as long. A Python that is too new for the pinned wheels gets the newest ones.
        with_pip() {
          "$python" -I -m venv --clear "$home" && {
            { "$private" "${pip[@]}" "${pinned[@]}" && "$private" "${pip[@]}" "${itself[@]}"; } ||
              "$private" "${pip[@]}" --prefer-binary "$GITHUB_ACTION_PATH"
          }
        }
        if [ -e "$home/ready" ] || {
          { with_uv 2>/dev/null || with_pip; } && touch "$home/ready"
        }; then
          rm -rf "$home-uv"
          printf 'python=%s\n' "$private" >> "$GITHUB_OUTPUT"
        else
          printf 'python=%s\nfailed=true\n' "$python" >> "$GITHUB_OUTPUT"
        fi

    - name: Gate
      id: gate
      shell: bash
      env:
        EVALGATE_PYTHON: ${{ steps.install.outputs.python }}
        EVALGATE_INSTALL_FAILED: ${{ steps.install.outputs.failed }}
        EVALGATE_CONFIG: ${{ inputs.config }}
        EVALGATE_WORKING_DIRECTORY: ${{ inputs.working-directory }}
        EVALGATE_SUITE: ${{ inputs.suite }}
        EVALGATE_RECORD: ${{ inputs.record }}
        EVALGATE_RUN_EVALS: ${{ inputs.run-evals }}
        EVALGATE_MAX_EXTRA: ${{ inputs.max-extra }}
        EVALGATE_ARTIFACT: ${{ inputs.artifact }}
        EVALGATE_RUN: ${{ inputs.run }}
        EVALGATE_BASELINE: ${{ inputs.baseline }}
        EVALGATE_BASE: ${{ inputs.base }}
        EVALGATE_FAIL_ON: ${{ inputs.fail-on }}
        EVALGATE_COMMENT: ${{ inputs.comment }}
        EVALGATE_COMMENT_KEY: ${{ inputs.comment-key }}
        EVALGATE_TOKEN: ${{ inputs.token }}
        EVALGATE_EVIDENCE: ${{ inputs.evidence }}
      run: |
        # The token goes on standard input, where the eval's command cannot find it.
        exec <<< "$EVALGATE_TOKEN"
        unset EVALGATE_TOKEN
        if [ -z "$EVALGATE_INSTALL_FAILED" ]; then
          exec "$EVALGATE_PYTHON" -I -X utf8 -m evalgate.github
        fi
        # Saying so needs only the standard library, and leaves no stale comment behind.
        cd "$GITHUB_ACTION_PATH" || exit 2
        exec "$EVALGATE_PYTHON" -E -s -X utf8 -m evalgate.github
