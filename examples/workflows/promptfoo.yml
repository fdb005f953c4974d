# Record the baseline once, on the default branch, and commit it:
#   npx promptfoo eval --repeat 5 --no-cache -o results.json
#   evalgate baseline results.json -o evals/baseline.jsonl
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
      - name: Run promptfoo
        # It exits with 100 when a test fails. Whether that blocks is for the gate to say.
        run: npx promptfoo@0.126.0 eval --no-cache -o results.json || [ $? = 100 ]
        env:
          OPENAI_API_KEY: ${{ secrets.OPENAI_API_KEY }}
      - uses: OWNER/evalgate@v0.2.0
        with:
          run: results.json
          baseline: evals/baseline.jsonl
