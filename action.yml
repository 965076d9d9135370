name: driftlog gate
description: >-
  Starts the MCP servers of a config in a sandbox, compares their tools with the approved baseline,
  and writes the review to the job summary. It needs no token.

inputs:
  folder:
    description: The folder that holds the config, the baseline and the exceptions.
    default: .
  config:
    description: The configs, one on each line, from the folder. By default, the one that driftlog finds.
    default: ""
  baseline:
    description: The baseline's file, from the folder.
    default: baseline.json
  fail-on:
    description: The impacts or the severity that fail the gate. By default, the config's watch.fail_on, or else high.
    default: ""
  min-coverage:
    description: The percentage of the servers that must answer. By default, each one must.
    default: ""
  no-remote:
    description: Whether to skip hosted endpoints, and entries that ask for the network.
    default: "false"
  pass-env:
    description: The names of variables that entries may take from the step's environment, one on each line.
    default: ""
  release:
    description: >-
      The tag of the release to download. By default, the tag that this action is used at.
      Used at a commit or a branch, the action builds that source.
    default: ""
  sha256:
    description: The digest that the release's archive must have. By default, the one in the release's SHA256SUMS.
    default: ""

outputs:
  status:
    description: driftlog's exit status. 0 passed, 1 failed, 2 error, 3 no usable baseline.
    value: ${{ steps.gate.outputs.status }}
  impacts:
    description: The impacts of the unapproved changes, with commas between them.
    value: ${{ steps.gate.outputs.impacts }}
  review:
    description: The path of the review, in Markdown.
    value: ${{ steps.gate.outputs.review }}
  json:
    description: The path of the result, in JSON.
    value: ${{ steps.gate.outputs.json }}
  sarif:
    description: The path of the result, in SARIF.
    value: ${{ steps.gate.outputs.sarif }}

runs:
  using: composite
  steps:
    - name: Download driftlog, if there is a release
      id: download
      shell: bash
      env:
        ACTION_REPOSITORY: ${{ github.action_repository }}
        ACTION_REF: ${{ github.action_ref }}
        GATE_RELEASE: ${{ inputs.release }}
        GATE_SHA256: ${{ inputs.sha256 }}
      run: bash "$GITHUB_ACTION_PATH/scripts/action/install" download
    - uses: actions/cache/restore@55cc8345863c7cc4c66a329aec7e433d2d1c52a9 # v6.1.0
      id: cache
      if: steps.download.outputs.found != 'true'
      with:
        path: ${{ runner.temp }}/driftlog-bin
        key: ${{ steps.download.outputs.key }}
    - name: Build driftlog
      id: build
      if: steps.download.outputs.found != 'true' && steps.cache.outputs.cache-hit != 'true'
      shell: bash
      run: bash "$GITHUB_ACTION_PATH/scripts/action/install" build
    # The binary is saved now, and not when the job ends, so that no server has run before it is.
    - uses: actions/cache/save@55cc8345863c7cc4c66a329aec7e433d2d1c52a9 # v6.1.0
      if: steps.build.outcome == 'success'
      with:
        path: ${{ runner.temp }}/driftlog-bin
        key: ${{ steps.download.outputs.key }}
    - name: Install the sandbox, Node.js, npm and uv
      id: tools
      shell: bash
      run: bash "$GITHUB_ACTION_PATH/scripts/action/install" tools
    - name: Run the gate
      id: gate
      shell: bash
      env:
        GATE_FOLDER: ${{ inputs.folder }}
        GATE_CONFIG: ${{ inputs.config }}
        GATE_BASELINE: ${{ inputs.baseline }}
        GATE_FAIL_ON: ${{ inputs.fail-on }}
        GATE_MIN_COVERAGE: ${{ inputs.min-coverage }}
        GATE_NO_REMOTE: ${{ inputs.no-remote }}
        GATE_PASS_ENV: ${{ inputs.pass-env }}
      run: bash "$GITHUB_ACTION_PATH/scripts/action/gate"
