# plugin.py puts filter.sql before each query. Each ends with that file's problems, so that a mistyped
# repository or date gives a row that says so, in the page and in its exports.
causes:
  title: Why attempts stopped
  description: >-
    Each cause's share of a repository's finished attempts.
    "(none)" passed or failed in the ordinary way; "unread" is not known.
  sql: |-
    SELECT repo, coalesce(cause, '(none)') AS cause, count(*) AS attempts,
        round(100.0 * count(*) / sum(count(*)) OVER (PARTITION BY repo), 1) AS percent
    FROM attempt_outcomes
    WHERE repo IN chosen_repos AND created_at >= (SELECT starts_at FROM period)
        AND conclusion NOT IN ('skipped', 'action_required')
    GROUP BY 1, 2
    UNION ALL SELECT problem, NULL, NULL, NULL FROM problems
    ORDER BY repo, attempts DESC, cause
latest_timeouts:
  title: The latest timeouts
  description: Jobs known to have hit their own time limit or a step's, newest first.
  sql: |-
    SELECT repo, ended_at, workflow, job, cause, round(limit_seconds / 60.0, 1) AS limit_minutes, url
    FROM job_outcomes
    WHERE repo IN chosen_repos AND created_at >= (SELECT starts_at FROM period)
        AND cause IN ('job_timeout', 'step_timeout')
    UNION ALL SELECT problem, NULL, NULL, NULL, NULL, NULL, NULL FROM problems
    ORDER BY ended_at DESC
hidden_timeouts:
  title: Timeouts that a green re-run hides
  description: Runs known to have timed out that passed in the end, newest first.
  sql: |-
    SELECT repo, created_at, workflow, title, url
    FROM run_outcomes
    WHERE repo IN chosen_repos AND created_at >= (SELECT starts_at FROM period)
        AND ever_timed_out AND final_conclusion = 'success'
    UNION ALL SELECT problem, NULL, NULL, NULL, NULL FROM problems
    ORDER BY created_at DESC
who_replaced_whom:
  title: Who replaced whom
  description: Cancelled attempts and the run that probably replaced each, newest first. GitHub does not name that run.
  sql: |-
    SELECT victim.repo AS repo, victim.created_at AS created_at, victim.workflow, victim.branch, victim.url,
        successor.url AS replaced_by
    FROM attempt_outcomes AS victim JOIN run_outcomes AS successor ON successor.run_id = victim.replaced_by
    WHERE victim.repo IN chosen_repos AND victim.created_at >= (SELECT starts_at FROM period)
    UNION ALL SELECT problem, NULL, NULL, NULL, NULL, NULL FROM problems
    ORDER BY created_at DESC
minutes_by_cause:
  title: Runner minutes by cause and runner
  description: The time that stopped jobs spent on a runner, most first. Only jobs that were fetched count.
  sql: |-
    SELECT cause, coalesce(runner, '(not fetched)') AS runner, count(*) AS jobs,
        round(sum(run_seconds) / 60.0, 1) AS minutes
    FROM job_outcomes
    WHERE repo IN chosen_repos AND created_at >= (SELECT starts_at FROM period) AND cause IS NOT NULL
    GROUP BY 1, 2
    UNION ALL SELECT problem, NULL, NULL, NULL FROM problems
    ORDER BY minutes DESC
