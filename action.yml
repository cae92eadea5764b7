name: cihist
description: Tells runs cancelled by concurrency from runs that timed out, and tries workflow edits on that history.
branding:
  icon: clock
  color: orange

inputs:
  mode:
    description: With "report", sync and report. With "review", try a pull request's workflow files on the history.
    default: report
  since:
    description: The period that the summary, the thresholds and a review cover.
    default: 30d
  max-timeout-rate:
    description: Fail if a greater share of attempts timed out, such as 2%.
  max-concurrency-rate:
    description: Fail if concurrency cancelled a greater share of attempts, such as 30%.
  fail-on:
    description: Fail if one of these findings is present, such as "hang, tight_limit", or "any".
  new:
    description: With "true", fail only the first time that an alarm is raised.
    default: "false"
  repo:
    description: The repositories to read, as OWNER/NAME. By default, this one.
  org:
    description: The organisations or users whose repositories are all to be read.
  token:
    description: A token that may read their actions and checks.
    default: ${{ github.token }}
  max-time:
    description: How long the sync may take. Keep it well under the job's timeout-minutes.
    default: 15m

outputs:
  page:
    description: The path of the report as an HTML page.
    value: ${{ steps.summary.outputs.page }}
  slack:
    description: The path of the report as the body for a Slack webhook.
    value: ${{ steps.summary.outputs.slack }}

# An expression in a script would be run as code, so inputs reach the scripts only through env.
runs:
  using: composite
  steps:
    - id: python
      uses: actions/setup-python@ece7cb06caefa5fff74198d8649806c4678c61a1 # v6.3.0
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
        # Outside GitHub's own runners, this Python cannot find its shared library by itself.
        LD_LIBRARY_PATH="$(dirname "$PYTHON")/../lib${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}"
        export LD_LIBRARY_PATH
        # The checkout may be a stranger's, and -I keeps Python from importing anything there.
        "$PYTHON" -I -m venv "$home/venv"
        "$home/venv/bin/pip" install --quiet --disable-pip-version-check \
          --constraint "$GITHUB_ACTION_PATH/constraints.txt" "$GITHUB_ACTION_PATH"
        # Later steps get cihist, and keep their own python, pip and libraries.
        mkdir -p "$home/bin"
        printf '#!/usr/bin/env bash\nLD_LIBRARY_PATH=%q exec %q "$@"\n' \
          "$LD_LIBRARY_PATH" "$home/venv/bin/cihist" >"$home/bin/cihist"
        chmod +x "$home/bin/cihist"
        echo "$home/bin" >>"$GITHUB_PATH"

    - name: Choose the database
      id: database
      shell: bash
      env:
        MODE: ${{ inputs.mode }}
        NEW: ${{ inputs.new }}
        REPO: ${{ inputs.repo }}
        ORG: ${{ inputs.org }}
      run: |
        shopt -s nocasematch
        if [[ ! "$MODE" =~ ^(report|review)$ || ! "$NEW" =~ ^(true|false|)$ ]]; then
          echo "::error title=cihist::The input mode takes report or review, and new takes true or false."
          exit 2
        fi
        # Each list of repositories has a history of its own.
        name="cihist-$(printf %s "$REPO${ORG:+ org $ORG}" | cksum | cut -d ' ' -f 1)"
        printf 'name=%s\nkey=%s\n' "$name" "$name-$GITHUB_RUN_ID-$GITHUB_RUN_ATTEMPT" >>"$GITHUB_OUTPUT"
        echo "CIHIST_DB=$RUNNER_TEMP/$name/history.db" >>"$GITHUB_ENV"
        rm -rf .cihist-history

    # A cache entry cannot be changed, so each run saves a new one, and the next restores the newest.
    # Its path is part of its identity, and only a relative one is the same on every runner.
    - name: Look for a saved history
      id: lookup
      uses: actions/cache/restore@27d5ce7f107fe9357f9df03efb73ab90386fccae # v5.0.5
      with:
        path: .cihist-history
        key: ${{ steps.database.outputs.key }}
        restore-keys: ${{ steps.database.outputs.name }}-
        lookup-only: true

    - name: Restore it
      id: restore
      uses: actions/cache/restore@27d5ce7f107fe9357f9df03efb73ab90386fccae # v5.0.5
      with:
        path: .cihist-history
        key: ${{ steps.database.outputs.key }}
        restore-keys: ${{ steps.database.outputs.name }}-

    # An earlier release saved the history under an absolute path.
    - name: Look for an earlier release's history
      id: old-lookup
      if: steps.lookup.outputs.cache-matched-key == '' && steps.restore.outputs.cache-matched-key == ''
      uses: actions/cache/restore@27d5ce7f107fe9357f9df03efb73ab90386fccae # v5.0.5
      with:
        path: ${{ runner.temp }}/${{ steps.database.outputs.name }}
        key: ${{ steps.database.outputs.key }}
        restore-keys: ${{ steps.database.outputs.name }}-
        lookup-only: true

    - name: Restore that
      if: steps.old-lookup.outputs.cache-matched-key != ''
      uses: actions/cache/restore@27d5ce7f107fe9357f9df03efb73ab90386fccae # v5.0.5
      with:
        path: ${{ runner.temp }}/${{ steps.database.outputs.name }}
        key: ${{ steps.old-lookup.outputs.cache-matched-key }}

    - name: Check that the history came
      id: history
      shell: bash
      env:
        SAVED: ${{ steps.lookup.outputs.cache-matched-key }}${{ steps.old-lookup.outputs.cache-matched-key }}
        CAME: ${{ steps.restore.outputs.cache-matched-key }}
        MUST_COME: ${{ inputs.mode == 'report' }}
      run: |
        if [ -n "$CAME" ]; then
          rm -rf "$(dirname "$CIHIST_DB")"
          mv .cihist-history "$(dirname "$CIHIST_DB")"
        fi
        rm -rf .cihist-history
        # actions/cache reports a failed download as a miss, and an empty history would then be saved as the newest.
        if [ ! -e "$CIHIST_DB" ] && [ -n "$SAVED" ] && [ "$MUST_COME" = true ]; then
          echo "::error title=cihist::The saved history could not be downloaded. It is safe: run this job again."
          exit 1
        elif [ ! -e "$CIHIST_DB" ]; then
          echo "::notice title=cihist::No saved history was found, so it starts with what GitHub still has."
        fi

    - name: Review the workflow files
      if: inputs.mode == 'review'
      shell: bash
      env:
        GH_TOKEN: ${{ inputs.token }}
        SINCE: ${{ inputs.since }}
        BASE: ${{ github.event.pull_request.base.sha }}
      run: |
        # GitHub tests a merge, whose first parent is the base as it is now.
        if [ "$GITHUB_EVENT_NAME" = pull_request ] && [ "$(git rev-parse HEAD)" = "$GITHUB_SHA" ]; then
          BASE="HEAD^1"
        fi
        cihist review --since="$SINCE" --format=markdown -- ${BASE:+"$BASE"} >>"$GITHUB_STEP_SUMMARY"

    - name: Sync
      if: inputs.mode == 'report'
      shell: bash
      env:
        GH_TOKEN: ${{ inputs.token }}
        REPO: ${{ inputs.repo }}
        ORG: ${{ inputs.org }}
        MAX_TIME: ${{ inputs.max-time }}
      run: |
        [ -n "$REPO$ORG" ] || REPO="$GITHUB_REPOSITORY"
        # The repository's other workflows share the token's quota.
        cihist sync ${REPO:+"--repo=${REPO//$'\n'/,}"} ${ORG:+"--org=${ORG//$'\n'/,}"} \
          --max-time="$MAX_TIME" --reserve=50% &
        # The runner signals only this shell, and the sync must not write while the database is being saved.
        trap 'kill "$!"; wait; exit 130' INT TERM
        code=0
        wait "$!" || code=$?
        if [ "$code" = 3 ]; then
          echo "::notice title=cihist::The sync is not finished, and the log says why. The next run goes on from here."
          code=0
        fi
        exit "$code"

    - name: Write the job summary
      id: summary
      if: inputs.mode == 'report'
      shell: bash
      env:
        SINCE: ${{ inputs.since }}
      run: |
        # This workflow's own runs would dilute the rates. One with other jobs or triggers may be real CI, and counts.
        own="${GITHUB_WORKFLOW_REF%@*}"
        quote="'"
        is_own="repo || '/' || workflow_path = '${own//$quote/$quote$quote}'"
        signs_of_ci=$(cihist sql --format=csv "SELECT count(DISTINCT job) > 1
          OR total(event NOT IN ('schedule', 'workflow_dispatch')) FROM job_outcomes WHERE $is_own" | tail -n 1)
        [ "$signs_of_ci" = 0 ] || own=""
        report() { cihist report --since="$SINCE" ${own:+"--skip-workflow=$own"} "$@"; }
        report --format=markdown >>"$GITHUB_STEP_SUMMARY"
        folder=$(mktemp -d "$RUNNER_TEMP/cihist-report.XXXXXX")
        report --format=html --output="$folder/cihist.html"
        report --format=slack --output="$folder/slack.json"
        printf 'own=%s\npage=%s\nslack=%s\n' "$own" "$folder/cihist.html" "$folder/slack.json" >>"$GITHUB_OUTPUT"

    - name: Check the thresholds
      if: inputs.mode == 'report'
      shell: bash
      env:
        SINCE: ${{ inputs.since }}
        OWN: ${{ steps.summary.outputs.own }}
        ONLY_NEW: ${{ inputs.new == 'true' }}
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
        [ "$ONLY_NEW" = false ] || thresholds+=(--new)
        code=0
        cihist check --since="$SINCE" ${OWN:+"--skip-workflow=$OWN"} "${thresholds[@]}" || code=$?
        if [ "$code" = 3 ]; then
          echo "::warning title=cihist::Too little is known to check the thresholds. The log says what is missing."
          code=0
        elif [ "$code" = 4 ]; then
          echo "::error title=cihist::CI is over a threshold. The log says which, and the summary what to change."
        fi
        exit "$code"

    # These keep what a failed or cancelled sync did fetch, and which alarms have been told.
    - name: Copy the database
      id: copy
      if: always() && inputs.mode == 'report' && steps.history.outcome == 'success'
      shell: bash
      run: |
        [ -e "$CIHIST_DB" ] || exit 0
        cp -R "$(dirname "$CIHIST_DB")" .cihist-history
        # The entry before this one is the backup.
        rm -f .cihist-history/*.bak
        echo "copied=true" >>"$GITHUB_OUTPUT"

    - name: Save the database
      if: always() && steps.copy.outputs.copied == 'true'
      uses: actions/cache/save@27d5ce7f107fe9357f9df03efb73ab90386fccae # v5.0.5
      with:
        path: .cihist-history
        key: ${{ steps.database.outputs.key }}

    - name: Leave the checkout as it was
      if: always()
      shell: bash
      run: rm -rf .cihist-history
