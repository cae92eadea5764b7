title: cihist
description: Why GitHub Actions runs stopped. Start from the saved queries or the views; the tables are private.
databases:
  history:
    tables:
      attempt_outcomes:
        description: One row for each attempt of a run, with the cause that stopped it. Reports count these.
        facets: [cause]
      run_outcomes:
        description: One row for each run, with how it ended and whether any attempt ever timed out.
      job_outcomes:
        description: One row for each job that was fetched, except the copies that a partial re-run carries over.
      step_outcomes:
        description: One row for each step of those jobs.
      job_annotations:
        description: One row for each annotation that was read, GitHub's stop messages among them.
      job_definitions:
        description: One row for each job name of a workflow, with its file, line and limit on the default branch.
      coverage:
        description: One row for each repository, with the span listed, the last sync and what is still unread.
      alembic_version: &private { hidden: true }
      annotations: *private
      attempts: *private
      blobs: *private
      job_names: *private
      workflow_files: *private
      etags: *private
      former_names: *private
      jobs: *private
      owners: *private
      repositories: *private
      runs: *private
      server: *private
      failed_fetches: *private
      step_names: *private
      steps: *private
      window_pages: *private
      windows: *private
      pull_requests: *private
      requested_repos: *private
      workflows: *private
    queries:
      causes:
        title: Causes in the last 30 days
        sql: |-
          SELECT repo, coalesce(cause, '(none)') AS cause, count(*) AS attempts,
                 round(100.0 * count(*) / sum(count(*)) OVER (PARTITION BY repo), 1) AS percent
          FROM attempt_outcomes
          WHERE created_at >= datetime('now', '-30 days') AND conclusion NOT IN ('skipped', 'action_required')
          GROUP BY 1, 2 ORDER BY repo, attempts DESC
      latest_timeouts:
        title: The latest timeouts
        sql: |-
          SELECT ended_at, repo, workflow, job, cause, limit_seconds / 60 AS limit_minutes, url
          FROM job_outcomes WHERE cause IN ('job_timeout', 'step_timeout')
          ORDER BY ended_at DESC LIMIT 100
      hidden_timeouts:
        title: Timeouts that a green re-run hides
        sql: |-
          SELECT created_at, repo, workflow, title, url FROM run_outcomes
          WHERE ever_timed_out AND final_conclusion = 'success' ORDER BY created_at DESC LIMIT 100
      who_replaced_whom:
        title: Who replaced whom
        sql: |-
          SELECT victim.created_at, victim.workflow, victim.branch, victim.url, successor.url AS replaced_by
          FROM attempt_outcomes AS victim JOIN run_outcomes AS successor ON successor.run_id = victim.replaced_by
          ORDER BY victim.created_at DESC LIMIT 100
      minutes_by_cause:
        title: Runner minutes by cause and runner, in the last 30 days
        sql: |-
          SELECT cause, runner, count(*) AS jobs, sum(run_seconds) / 60 AS minutes FROM job_outcomes
          WHERE created_at >= datetime('now', '-30 days') AND cause IS NOT NULL
          GROUP BY 1, 2 ORDER BY minutes DESC
