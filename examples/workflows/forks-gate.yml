# A fork's token cannot comment. This workflow decides and saves its evidence; forks-comment.yml comments.
name: evalgate

on: pull_request

permissions:
  contents: read

jobs:
  gate:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          fetch-depth: 2
          persist-credentials: false
      - uses: OWNER/evalgate@v0.2.0
        id: gate
        with:
          comment: false
      - uses: actions/upload-artifact@043fb46d1a93c77aae656e7c1c64a875d1fc6a0a # v7.0.1
        if: ${{ !cancelled() && steps.gate.outputs.evidence }}
        with:
          name: evalgate-evidence
          path: ${{ steps.gate.outputs.evidence }}
