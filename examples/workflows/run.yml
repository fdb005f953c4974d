# For suites with a `command` and `history = true`. evalgate runs the evals, and reruns what is in doubt.
name: evals

on:
  pull_request:
  merge_group:
  push:
    branches: [main]

permissions:
  contents: read

jobs:
  gate:
    if: github.event_name != 'push'
    runs-on: ubuntu-latest
    permissions:
      contents: read
      pull-requests: write # for the comment
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          persist-credentials: false
      - run: pip install -r requirements.txt
      - uses: OWNER/evalgate@v0.2.0
        with:
          run-evals: true
        env:
          OPENAI_API_KEY: ${{ secrets.OPENAI_API_KEY }}

  record:
    if: github.event_name == 'push'
    runs-on: ubuntu-latest
    permissions:
      contents: write # for the branch evalgate-history
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          persist-credentials: false
      - run: pip install -r requirements.txt
      - uses: OWNER/evalgate@v0.2.0
        with:
          run-evals: true
          record: true
        env:
          OPENAI_API_KEY: ${{ secrets.OPENAI_API_KEY }}
