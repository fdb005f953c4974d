# Four jobs each run a share of the cases, and one gates them together. A shard that is lost blocks, as missing cases.
name: evals

on:
  pull_request:
  merge_group:

permissions:
  contents: read

jobs:
  shard:
    runs-on: ubuntu-latest
    strategy:
      fail-fast: false
      matrix:
        shard: [0, 1, 2, 3]
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          persist-credentials: false
      - run: python run_evals.py --shard "$SHARD" --of 4 --out "shard-$SHARD.jsonl"
        env:
          SHARD: ${{ matrix.shard }}
      - uses: actions/upload-artifact@043fb46d1a93c77aae656e7c1c64a875d1fc6a0a # v7.0.1
        with:
          name: shard-${{ matrix.shard }}
          path: shard-*.jsonl

  gate:
    needs: shard
    # A skipped job counts as a pass, so this one runs even when a shard fails.
    if: ${{ !cancelled() }}
    runs-on: ubuntu-latest
    permissions:
      contents: read
      pull-requests: write # for the comment
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          fetch-depth: 2
          persist-credentials: false
      - uses: actions/download-artifact@3e5f45b2cfb9172054b4087a40e8e0b5a5461e7c # v8.0.1
        with:
          pattern: shard-*
          merge-multiple: true
          path: shards
      - uses: OWNER/evalgate@v0.2.0
        with:
          run: shards/*.jsonl
          baseline: evals/baseline.jsonl
