name: cihist
description: Tells runs cancelled by concurrency from runs that timed out, in the job summary.
branding:
  icon: clock
  color: orange

inputs:
  since:
    description: The period that the summary and the thresholds cover.
    default: 30d
  max-timeout-rate:
    description: Fail if a greater share of attempts timed out, such as 2%.
  max-concurrency-rate:
    description: Fail if concurrency cancelled a greater share of attempts, such as 30%.
  fail-on:
    description: Fail if one of these findings is present, such as "hang, tight_limit".
  repo:
    description: The repositories to read, as OWNER/NAME. By default, this one.
  token:
    description: A token that may read their actions and checks.
    default: ${{ github.token }}

# An expression in a script would be run as code, so inputs reach the scripts only through env.
runs:
  using: composite
  steps:
    - id: python
      uses: actions/setup-python@v6
      with:
        python-version: "3.13"
        update-environment: false

    - name: Install cihist
      id: install
      shell: bash
      env:
        PYTHON: ${{ steps.python.outputs.python-path }}
      run: |
        home="$RUNNER_TEMP/cihist"
        "$PYTHON" -m venv "$home/venv"
        "$home/venv/bin/pip" install --quiet --disable-pip-version-check \
          --constraint "$GITHUB_ACTION_PATH/constraints.txt" "$GITHUB_ACTION_PATH"
        # Later steps get cihist, and keep their own python and pip.
        mkdir -p "$home/bin"
        ln -sf "$home/venv/bin/cihist" "$home/bin/cihist"
        echo "$home/bin" >>"$GITHUB_PATH"

    - name: Choose the database
      id: database
      shell: bash
      env:
        REPO: ${{ inputs.repo }}
      run: |
        # Each list of repositories has a history of its own.
        name="cihist-$(printf %s "$REPO" | cksum | cut -d ' ' -f 1)"
        echo "name=$name" >>"$GITHUB_OUTPUT"
        echo "CIHIST_DB=$RUNNER_TEMP/$name/history.db" >>"$GITHUB_ENV"

    # A cache entry cannot be changed, so each run saves a new one, and the next restores the newest.
    - name: Restore the database
      id: restore
      uses: actions/cache/restore@v5
      with:
        path: ${{ runner.temp }}/${{ steps.database.outputs.name }}
        key: ${{ steps.database.outputs.name }}-${{ github.run_id }}-${{ github.run_attempt }}
        restore-keys: ${{ steps.database.outputs.name }}-

    - name: Sync
      id: sync
      shell: bash
      env:
        GH_TOKEN: ${{ inputs.token }}
        REPO: ${{ inputs.repo }}
      run: |
        if [ ! -e "$CIHIST_DB" ]; then
          echo "::notice title=cihist::No saved history was found, so it starts with what GitHub still has."
        fi
        repos="${REPO:-$GITHUB_REPOSITORY}"
        code=0
        # The repository's other workflows share the token's quota.
        cihist sync --repo="${repos//$'\n'/,}" --reserve=50% || code=$?
        if [ "$code" = 3 ]; then
          echo "::notice title=cihist::The sync is not finished, and the log says why. The next run goes on from here."
          code=0
        fi
        exit "$code"

    # This comes before the thresholds, and keeps what a failed or cancelled sync did fetch.
    - name: Save the database
      if: always() && steps.restore.outcome == 'success'
      uses: actions/cache/save@v5
      with:
        path: ${{ runner.temp }}/${{ steps.database.outputs.name }}
        key: ${{ steps.restore.outputs.cache-primary-key }}

    - name: Write the job summary
      shell: bash
      env:
        SINCE: ${{ inputs.since }}
      run: cihist report --since="$SINCE" --format=markdown >>"$GITHUB_STEP_SUMMARY"

    - name: Check the thresholds
      shell: bash
      env:
        SINCE: ${{ inputs.since }}
        MAX_TIMEOUT_RATE: ${{ inputs.max-timeout-rate }}
        MAX_CONCURRENCY_RATE: ${{ inputs.max-concurrency-rate }}
        FAIL_ON: ${{ inputs.fail-on }}
      run: |
        thresholds=()
        [ -z "$MAX_TIMEOUT_RATE" ] || thresholds+=(--max-timeout-rate="$MAX_TIMEOUT_RATE")
        [ -z "$MAX_CONCURRENCY_RATE" ] || thresholds+=(--max-concurrency-rate="$MAX_CONCURRENCY_RATE")
        read -ra kinds <<<"${FAIL_ON//[$'\n',]/ }"
        [ "${#kinds[@]}" = 0 ] || thresholds+=("${kinds[@]/#/--fail-on=}")
        [ "${#thresholds[@]}" -gt 0 ] || exit 0
        code=0
        cihist check --since="$SINCE" "${thresholds[@]}" || code=$?
        if [ "$code" = 3 ]; then
          echo "::warning title=cihist::Too little is known to check the thresholds. The log says what is missing."
          code=0
        elif [ "$code" = 4 ]; then
          echo "::error title=cihist::CI is over a threshold. The log says which, and the summary what to change."
        fi
        exit "$code"
