name: Proofmint
description: Check claim files with Z3 and Lean, and fail unless every claim is verified
inputs:
  paths:
    description: Claim files, folders or glob patterns, one a line. For diff, the old file and then the new. For batch, the rule and then the table
    required: true
  command:
    description: check, lint, diff or batch
    default: check
  require:
    description: The least checker that counts, z3 or lean
    default: z3
  timeout:
    description: The budget for each claim, in seconds
    default: "60"
  trust:
    description: Public keys of the reviewers whose approvals of words count, one a line
    default: ""
  flags:
    description: Further flags, one a line, such as --set=period=2026-03 or --rows=payroll.csv
    default: ""
runs:
  using: composite
  steps:
    - id: python
      uses: actions/setup-python@v6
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
    # Ubuntu's AppArmor denies user namespaces. Its own profile allows them for bubblewrap alone.
    # A self-hosted runner outlasts the job, so it is left to its owner.
    - name: Allow the sandbox
      if: runner.os == 'Linux' && runner.environment == 'github-hosted'
      shell: bash
      run: |
        [ "$(cat /proc/sys/kernel/apparmor_restrict_unprivileged_userns 2>/dev/null)" = 1 ] || exit 0
        bwrap --unshare-all --ro-bind / / true 2>/dev/null || {
          sudo apt-get update -qq &&
            sudo apt-get install -qq bubblewrap apparmor-profiles &&
            sudo cp /usr/share/apparmor/extra-profiles/bwrap-userns-restrict /etc/apparmor.d/ &&
            sudo apparmor_parser -r /etc/apparmor.d/bwrap-userns-restrict
        } || echo "::warning::AppArmor still blocks the sandbox, so a file's own Lean text will be an error"
    - name: Verify
      shell: bash
      env:
        PATHS: ${{ inputs.paths }}
        COMMAND: ${{ inputs.command }}
        REQUIRE: ${{ inputs.require }}
        TIMEOUT: ${{ inputs.timeout }}
        TRUST: ${{ inputs.trust }}
        FLAGS: ${{ inputs.flags }}
      # A pattern that matches nothing stays as it is written, and so fails as a missing file.
      run: |
        case "$COMMAND" in
          check | lint | diff | batch) ;;
          *) echo "::error::command is check, lint, diff or batch" && exit 2 ;;
        esac
        IFS=$'\r\n'
        shopt -s globstar 2>/dev/null || true
        flags=(--format github --require "$REQUIRE" --timeout "$TIMEOUT")
        for key in $TRUST; do flags+=(--trust "$key"); done
        set -f
        for flag in $FLAGS; do flags+=("$flag"); done
        set +f
        "$RUNNER_TEMP/proofmint/bin/verify" "$COMMAND" "${flags[@]}" -- $PATHS
