# Record the baseline once, on the default branch, and commit it:
#   inspect eval task.py --epochs 5 --log-dir baseline-logs
#   evalgate baseline baseline-logs/*.eval -o evals/baseline.jsonl
name: evals

on:
  pull_request:
  merge_group:

permissions:
  contents: read

jobs:
  gate:
    runs-on: ubuntu-latest
    permissions:
      contents: read
      pull-requests: write # for the comment
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          fetch-depth: 2
          persist-credentials: false
      - uses: actions/setup-python@5fda3b95a4ea91299a34e894583c3862153e4b97 # v7.0.0
        with:
          python-version: "3.12"
      - run: pip install -r requirements.txt
      - run: inspect eval task.py --no-fail-on-error --log-dir logs
        env:
          OPENAI_API_KEY: ${{ secrets.OPENAI_API_KEY }}
      - uses: OWNER/evalgate@v0.2.0
        with:
          run: logs/*.eval
          baseline: evals/baseline.jsonl
