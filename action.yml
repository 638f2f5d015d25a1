name: cdprecorder
description: Audit a page's WebMCP tools, or grade recorded runs of a browser agent.
inputs:
  command:
    description: "`audit` or `grade`."
    default: audit
  url:
    description: The page to audit, unless the contract names it.
  suite:
    description: The contract of an audit (by default .effectprint.json, if it exists), or the suite to grade against.
  cassettes:
    description: The folder that an audit records into, or the cassette or folder to grade.
    default: cdprecorder-cassettes
  reports:
    description: The reports to write, one on each line, in the formats of their extensions.
    default: cdprecorder.sarif
  against:
    description: An earlier JSON report to compare with.
  exact:
    description: "`true` to fail on any drop from the earlier report, even if it may be chance."
    default: "false"
  allow-remote:
    description: "`true` to audit a site that is not on the runner."
    default: "false"
runs:
  using: composite
  steps:
    - id: python
      uses: actions/setup-python@v7
      with:
        python-version: "3.12"
        update-environment: false
    - name: Install cdprecorder
      shell: bash
      env:
        PYTHON: ${{ steps.python.outputs.python-path }}
      run: |
        "$PYTHON" -m venv "$RUNNER_TEMP/cdprecorder"
        "$RUNNER_TEMP/cdprecorder/bin/python" -m pip install --quiet "$GITHUB_ACTION_PATH"
    - name: Run cdprecorder
      shell: bash
      env:
        COMMAND: ${{ inputs.command }}
        URL: ${{ inputs.url }}
        SUITE: ${{ inputs.suite }}
        CASSETTES: ${{ inputs.cassettes }}
        REPORTS: ${{ inputs.reports }}
        AGAINST: ${{ inputs.against }}
        EXACT: ${{ inputs.exact }}
        ALLOW_REMOTE: ${{ inputs.allow-remote }}
      run: |
        options=("--output=$RUNNER_TEMP/cdprecorder.md")
        while read -r report; do
          if [[ -n $report ]]; then options+=("--output=$report"); fi
        done <<< "$REPORTS"
        if [[ -n $AGAINST ]]; then options+=("--against=$AGAINST"); fi
        if [[ $EXACT == true ]]; then options+=(--exact); fi
        case $COMMAND in
          audit)
            if [[ -n $SUITE ]]; then options+=("--contract=$SUITE"); fi
            if [[ $ALLOW_REMOTE == true ]]; then options+=(--allow-remote); fi
            options+=("--cassettes=$CASSETTES" -- ${URL:+"$URL"})
            ;;
          grade) options+=(-- "$SUITE" "$CASSETTES") ;;
          *) echo "::error::command must be audit or grade"; exit 2 ;;
        esac
        rm -f "$RUNNER_TEMP/cdprecorder.md"
        status=0
        # The report starts with the gate's result, so the command must not add that to the summary too.
        GITHUB_STEP_SUMMARY='' "$RUNNER_TEMP/cdprecorder/bin/cdprecorder" "$COMMAND" "${options[@]}" || status=$?
        if [[ -f $RUNNER_TEMP/cdprecorder.md ]]; then cat "$RUNNER_TEMP/cdprecorder.md" >> "$GITHUB_STEP_SUMMARY"; fi
        exit "$status"
