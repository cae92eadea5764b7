-- The public views; docs/sql.md describes each column. Columns may be added, never changed or removed.
-- A database gets them anew when RULES_VERSION in versions.py is raised, so they need no migration.

CREATE VIEW attempt_outcomes AS
SELECT
    repositories.name AS repo,
    runs.id AS run_id,
    attempts.number AS attempt,
    workflows.name AS workflow,
    runs.workflow_id,
    workflows.path AS workflow_path,
    runs.event,
    runs.branch,
    CASE WHEN runs.from_fork THEN runs.fork ELSE repositories.name END AS head_repo,
    runs.head_sha,
    datetime(runs.created_at, 'unixepoch') AS created_at,
    datetime(attempts.started_at, 'unixepoch') AS started_at,
    datetime(attempts.ended_at, 'unixepoch') AS ended_at,
    CASE WHEN attempts.status = 'not_fetched' AND repositories.not_found AND repositories.finished_at
        THEN 'gone' ELSE attempts.status
    END AS status,
    attempts.conclusion,
    attempts.cause,
    attempts.basis,
    CASE
        WHEN attempts.unread_reason = 'pending' AND repositories.not_found AND repositories.finished_at THEN 'gone'
        WHEN attempts.unread_reason = 'pending' AND repositories.checks_forbidden
            AND (attempts.jobs = 'read' OR attempts.missing = 'telling_annotations')
        THEN 'forbidden' ELSE attempts.unread_reason
    END AS unread_reason,
    attempts.concurrency_group,
    attempts.replaced_by,
    attempts.run_seconds,
    repositories.url || '/actions/runs/' || runs.id || '/attempts/' || attempts.number AS url,
    -- A pull request that was asked about owns the runs of its branch, for as long as it is known to have been open.
    coalesce(runs.pull_request, (
        SELECT CASE WHEN count(*) = 1 THEN max(pull.number) END FROM pull_requests AS pull
        WHERE pull.repo_id = runs.repo_id AND runs.event GLOB 'pull_request*'
        AND pull.branch = runs.branch AND pull.from_fork = runs.from_fork
        AND (
            NOT runs.from_fork OR pull.head_sha = runs.head_sha
            OR substr(runs.fork, 1, instr(runs.fork, '/') - 1) = pull.fork_owner COLLATE NOCASE
        )
        AND runs.created_at BETWEEN pull.opened_at AND coalesce(pull.closed_at + 60, pull.checked_at)
    )) AS pull_request,
    attempts.replacement
FROM repositories
JOIN runs ON runs.repo_id = repositories.id
JOIN workflows ON workflows.repo_id = runs.repo_id AND workflows.id = runs.workflow_id
JOIN attempts ON attempts.run_id = runs.id;

CREATE VIEW run_outcomes AS
SELECT
    repositories.name AS repo,
    runs.id AS run_id,
    workflows.name AS workflow,
    runs.workflow_id,
    workflows.path AS workflow_path,
    runs.title,
    runs.actor,
    runs.event,
    runs.branch,
    CASE WHEN runs.from_fork THEN runs.fork ELSE repositories.name END AS head_repo,
    runs.head_sha,
    datetime(runs.created_at, 'unixepoch') AS created_at,
    runs.attempts,
    final.conclusion AS final_conclusion,
    final.cause AS final_cause,
    (
        SELECT CASE
            WHEN max(cause IN ('job_timeout', 'step_timeout')) THEN 1
            WHEN max(cause = 'unread' OR status IN ('not_fetched', 'gone')) THEN NULL
            ELSE 0
        END
        FROM attempts WHERE run_id = runs.id
    ) AS ever_timed_out,
    (
        SELECT CASE
            WHEN max(cause = 'concurrency') THEN 1
            WHEN max(cause = 'unread' OR status IN ('not_fetched', 'gone')) THEN NULL
            ELSE 0
        END
        FROM attempts WHERE run_id = runs.id
    ) AS ever_concurrency,
    repositories.url || '/actions/runs/' || runs.id AS url
FROM repositories
JOIN runs ON runs.repo_id = repositories.id
JOIN workflows ON workflows.repo_id = runs.repo_id AND workflows.id = runs.workflow_id
JOIN attempts AS final ON final.run_id = runs.id AND final.number = runs.attempts;

CREATE VIEW job_outcomes AS
SELECT
    repositories.name AS repo,
    runs.id AS run_id,
    jobs.attempt,
    jobs.id AS job_id,
    workflows.name AS workflow,
    runs.workflow_id,
    workflows.path AS workflow_path,
    runs.event,
    runs.branch,
    CASE WHEN runs.from_fork THEN runs.fork ELSE repositories.name END AS head_repo,
    datetime(runs.created_at, 'unixepoch') AS created_at,
    jobs.name AS job,
    CASE WHEN NOT jobs.is_preview THEN jobs.runner END AS runner,
    jobs.runner_name,
    datetime(jobs.created_at, 'unixepoch') AS queued_at,
    datetime(jobs.started_at, 'unixepoch') AS started_at,
    datetime(jobs.completed_at, 'unixepoch') AS ended_at,
    jobs.conclusion,
    jobs.cause,
    jobs.basis,
    CASE
        WHEN jobs.unread_reason = 'pending' AND repositories.not_found AND repositories.finished_at THEN 'gone'
        WHEN jobs.unread_reason = 'pending' AND repositories.checks_forbidden
        THEN 'forbidden' ELSE jobs.unread_reason
    END AS unread_reason,
    jobs.limit_seconds,
    jobs.concurrency_group,
    jobs.run_seconds,
    repositories.url || '/actions/runs/' || runs.id || '/job/' || jobs.id AS url,
    CASE WHEN jobs.started_at >= jobs.created_at THEN jobs.started_at - jobs.created_at END AS queue_seconds,
    runs.head_sha
FROM repositories
JOIN runs ON runs.repo_id = repositories.id
JOIN workflows ON workflows.repo_id = runs.repo_id AND workflows.id = runs.workflow_id
JOIN jobs ON jobs.run_id = runs.id
WHERE NOT jobs.is_copy;

CREATE VIEW step_outcomes AS
SELECT
    job.repo,
    job.run_id,
    job.attempt,
    job.job_id,
    job.workflow,
    job.created_at,
    job.job,
    steps.number,
    step_names.name AS step,
    datetime(steps.started_at, 'unixepoch') AS started_at,
    steps.conclusion,
    steps.run_seconds
FROM job_outcomes AS job
JOIN steps ON steps.job_id = job.job_id
JOIN step_names ON step_names.id = steps.name_id;

CREATE VIEW job_annotations AS
SELECT
    job.repo,
    job.run_id,
    job.attempt,
    job.job_id,
    annotations.level,
    annotations.path,
    annotations.start_line,
    annotations.title,
    annotations.message
FROM job_outcomes AS job
JOIN annotations ON annotations.job_id = job.job_id;

CREATE VIEW coverage AS
SELECT
    name AS repo,
    following IN ('by_name', 'by_owner') AS followed,
    -- Back from the last sync as far as the newest window that is not listed to its start.
    datetime(
        CASE WHEN synced_at IS NOT NULL THEN coalesce(
            (
                SELECT max(coalesce(listed_from, ends_at + 1)) FROM windows
                WHERE repo_id = repositories.id AND listed_from IS NOT starts_at
            ),
            (SELECT min(starts_at) FROM windows WHERE repo_id = repositories.id)
        ) END,
        'unixepoch'
    ) AS listed_from,
    datetime(synced_at, 'unixepoch') AS last_sync_at,
    (SELECT count(*) FROM attempts WHERE repo_id = repositories.id AND cause = 'unread') AS unread_attempts,
    (
        SELECT count(*) FROM attempts WHERE repo_id = repositories.id AND status IN ('not_fetched', 'gone')
    ) AS unfetched_attempts,
    error AS last_error
FROM repositories
WHERE following IN ('by_name', 'by_owner') OR EXISTS (SELECT 1 FROM workflows WHERE repo_id = repositories.id)
    OR synced_at IS NOT NULL;

CREATE VIEW job_definitions AS
SELECT
    repositories.name AS repo,
    workflows.name AS workflow,
    job_names.name AS job,
    job_names.path,
    job_names.job_key,
    job_names.line,
    job_names.timeout_minutes,
    job_names.workflow_id
FROM repositories
JOIN job_names ON job_names.repo_id = repositories.id
JOIN workflows ON workflows.repo_id = job_names.repo_id AND workflows.id = job_names.workflow_id;
