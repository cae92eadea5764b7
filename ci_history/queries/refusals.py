"""What GitHub said when it refused to run an attempt's jobs."""

import json
import sqlite3
from collections import defaultdict

from ci_history.causes.messages import most_telling
from ci_history.causes.model import Attempt
from ci_history.causes.vocabulary import Cause


def refusal_messages(db: sqlite3.Connection, attempts: list[Attempt]) -> dict[Attempt, str]:
    """Gives the message of each blocked attempt that has one. A known wording wins, and else the first."""
    blocked = {attempt.key: attempt for attempt in attempts if attempt.cause == Cause.BLOCKED}
    query = """
        SELECT run_id, attempt, message FROM job_outcomes JOIN annotations USING (job_id)
        WHERE run_id IN (SELECT value FROM json_each(?)) AND cause = 'blocked' AND level = 'failure' AND message != ''
        ORDER BY job_id, position
    """
    messages = defaultdict(list)
    for run_id, number, message in db.execute(query, (json.dumps([run_id for run_id, _ in blocked]),)):
        if attempt := blocked.get((run_id, number)):
            messages[attempt].append(message.strip())
    return {attempt: most_telling(texts) or texts[0] for attempt, texts in messages.items()}
