name: Proofmint
description: Check claim files with Z3 and Lean, and fail unless every claim is verified
inputs:
  paths:
    description: Claim files, folders or glob patterns, one a line. For diff, the old file and then the new
    required: true
  command:
    description: check, lint or diff
    default: check
  require:
    description: The least checker that counts, z3 or lean
    default: z3
  timeout:
    description: The budget for each claim, in seconds
    default: "60"
runs:
  using: composite
  steps:
    - id: python
      uses: actions/setup-python@v5
      with:
        python-version: "3.12"
        update-environment: false
    - name: Install Proofmint
      shell: bash
      env:
        PYTHON: ${{ steps.python.outputs.python-path }}
      run: |
        "$PYTHON" -m venv "$RUNNER_TEMP/proofmint"
        "$RUNNER_TEMP/proofmint/bin/pip" install -q -c "$GITHUB_ACTION_PATH/requirements.lock" "$GITHUB_ACTION_PATH"
    - name: Verify
      shell: bash
      env:
        PATHS: ${{ inputs.paths }}
        COMMAND: ${{ inputs.command }}
        REQUIRE: ${{ inputs.require }}
        TIMEOUT: ${{ inputs.timeout }}
      # A pattern that matches nothing stays as it is written, and so fails as a missing file.
      run: |
        case "$COMMAND" in check | lint | diff) ;; *) echo "::error::command is check, lint or diff" && exit 2 ;; esac
        IFS=$'\r\n'
        shopt -s globstar 2>/dev/null || true
        "$RUNNER_TEMP/proofmint/bin/verify" "$COMMAND" --format github --require "$REQUIRE" --timeout "$TIMEOUT" -- $PATHS
