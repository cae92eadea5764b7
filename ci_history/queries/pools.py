"""Some vendors put the id of a run or job in a runner's labels. Without those ids, the labels name a pool."""

import re

_SHORTEST_ID = 4  # A shorter number may just as well be a version or a count of cores.


def pool_of(labels: str, run_id: int, attempt: int, job_id: int) -> str:
    """Puts * in place of the job's own ids. Any other number may be what tells two pools apart, so it stays."""
    for own_id in (str(run_id), str(job_id)):
        if len(own_id) >= _SHORTEST_ID and own_id in labels:
            labels = re.sub(rf"(?<!\d){own_id}(?:{attempt})?(?!\d)", "*", labels)
    # The attempt is a small number, so it is known only after an id or after its own name.
    return re.sub(rf"(\*[-_./]a?|attempt[-_=:]?){attempt}(?![a-z\d])", r"\1*", labels, flags=re.IGNORECASE)


def names_pool(typed: str, pool: str) -> bool:
    """A user may give the pool as a report prints it, or the labels of any one of its jobs."""
    pattern = r"(?:\*|\d+)".join(map(re.escape, pool.split("*")))
    return re.fullmatch(pattern, typed, re.IGNORECASE) is not None
