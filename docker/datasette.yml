# The saved queries are in datasette/queries.yml.
title: cihist
databases:
  history:
    title: cihist
    description: Why GitHub Actions runs stopped. Times are in UTC.
    tables:
      attempt_outcomes:
        description: One row for each attempt of a run, with the cause that stopped it. Reports count these.
        sort_desc: created_at
        facets: [cause]
      run_outcomes:
        description: One row for each run, with how it ended and whether any attempt ever timed out.
        sort_desc: created_at
        facets: [final_cause]
      job_outcomes:
        description: One row for each job that was fetched, except the copies that a partial re-run carries over.
        sort_desc: created_at
        facets: [cause]
      step_outcomes:
        description: One row for each step of a fetched job.
        sort_desc: created_at
      job_annotations:
        description: One row for each annotation that was read, GitHub's stop messages among them.
        sort_desc: job_id # It has no time, but GitHub's ids grow.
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
      told_alarms: *private
      workflows: *private
