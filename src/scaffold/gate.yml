# Stops a pull request whose MCP servers differ from the approved baseline.
# The job runs other people's code, so it gets no write token and keeps no credentials.
name: __NAME__

on:
  pull_request:
    paths:
__PATHS__
  # A run on the default branch caches driftlog's build for every pull request.
  workflow_dispatch:

permissions: {}

concurrency:
  group: ${{ github.workflow }}-${{ github.ref }}
  cancel-in-progress: true

jobs:
  gate:
    name: gate
    runs-on: ubuntu-24.04
    timeout-minutes: 45
    permissions:
      contents: read
    steps:
      # The pull request's merge commit, whose first parent is the base.
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          fetch-depth: 2
          persist-credentials: false
__ACTION__
        with:
__INPUTS__
