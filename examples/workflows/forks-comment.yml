# This has a write token, so it checks nothing out and runs nothing from the pull request. The artifact is only data:
# evalgate validates it, recomputes the verdict and writes the comment itself. The pull request comes from the API.
name: evalgate comment

on: # zizmor: ignore[dangerous-triggers]
  workflow_run:
    workflows: [evalgate]
    types: [completed]

permissions: {}

jobs:
  comment:
    if: github.event.workflow_run.event == 'pull_request' && github.event.workflow_run.conclusion != 'cancelled'
    runs-on: ubuntu-latest
    permissions:
      actions: read # for the artifact
      pull-requests: write # for the comment
    steps:
      - uses: actions/download-artifact@3e5f45b2cfb9172054b4087a40e8e0b5a5461e7c # v8.0.1
        # With no evidence, the comment says that evalgate could not run.
        continue-on-error: true
        with:
          name: evalgate-evidence
          path: ${{ runner.temp }}/evidence
          run-id: ${{ github.event.workflow_run.id }}
          github-token: ${{ github.token }}
      - uses: OWNER/evalgate@v0.2.0
        with:
          evidence: ${{ runner.temp }}/evidence/evalgate-evidence.json.gz
          fail-on: never
