# Measures every pull request against the commit that it branched from. It needs no App.
name: benchmarks

on: pull_request

permissions:
  contents: read

jobs:
  evaluate:
    # The App measures a run's commits itself.
    if: ${{ !startsWith(github.head_ref, 'autoresearch/') }}
    runs-on: ubuntu-24.04
    timeout-minutes: 120
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          fetch-depth: 0
          persist-credentials: false
      # OWNER and REF name your copy of autoresearch and a full commit hash in it.
      - uses: OWNER/autoresearch@REF
        with:
          base: ${{ github.event.pull_request.base.sha }}
          head: ${{ github.event.pull_request.head.sha }}
