WITH typed AS (
    SELECT rtrim(trim(:repo), '/') AS repo, upper(trim(:since)) AS since
),
chosen_repos AS (
    SELECT name FROM repositories, typed WHERE trim(:repo) = '' OR typed.repo COLLATE NOCASE IN (name, url)
),
period AS (
    SELECT CASE
        WHEN since = '' THEN datetime('now', '-30 days')
        WHEN since GLOB '[0-9]*D' AND ltrim(since, '0123456789') = 'D'
        THEN datetime('now', '-' || rtrim(since, 'D') || ' days')
        WHEN since GLOB '[0-9]*H' AND ltrim(since, '0123456789') = 'H'
        THEN datetime('now', '-' || rtrim(since, 'H') || ' hours')
        WHEN since GLOB '[0-9]*W' AND ltrim(since, '0123456789') = 'W'
        THEN datetime('now', '-' || (7 * rtrim(since, 'W')) || ' days')
        -- Left to itself, SQLite takes a bare year for a Julian day, and accepts 30 February.
        WHEN date(substr(since, 1, 10), '+0 days') = substr(since, 1, 10) THEN datetime(since)
    END AS starts_at
    FROM typed
),
problems AS (
    SELECT 'Cannot read "' || trim(:since) || '" as a date. Type one like 2026-03-04, or an age like 7d.' AS problem
    FROM period WHERE starts_at IS NULL
    UNION ALL
    SELECT starts_at || ' UTC is in the future. Type an earlier date.' FROM period WHERE starts_at > datetime('now')
    UNION ALL
    SELECT 'No repository "' || trim(:repo) || '" is stored. Type its current OWNER/NAME, or leave it blank for all.'
    WHERE trim(:repo) != '' AND NOT EXISTS (SELECT 1 FROM chosen_repos)
)
