"""The types that GitHub's JSON is checked against, so that whatever passes can be stored."""

from datetime import datetime
from typing import Annotated, TypeVar

from pydantic import AfterValidator, AwareDatetime, BaseModel, Field, StrictInt, StrictStr, ValidationError

from ci_history.github.errors import InvalidResponse
from ci_history.times import DAY

Model = TypeVar("Model", bound=BaseModel)
_LAST_SECOND = 2_900_000 * DAY  # Python's and SQLite's dates end with the year 9999.


def _storable(text: str) -> str:
    """JSON can carry half of a surrogate pair, as when GitHub truncates a title. SQLite cannot."""
    return text if text.isascii() else text.encode(errors="replace").decode()


Text = Annotated[StrictStr, AfterValidator(_storable)]
Integer = Annotated[StrictInt, Field(gt=-(2**63), lt=2**63)]
Time = AwareDatetime
Sha = Annotated[StrictStr, Field(pattern="^[0-9a-f]{40}$")]  # It becomes part of a URL.


def seconds(moment: datetime | None) -> int | None:
    if moment is None:
        return None
    # GitHub writes the year 1 for "never".
    since_epoch = int(moment.timestamp())
    return since_epoch if 0 < since_epoch < _LAST_SECOND else None


def validate(model: type[Model], json: object) -> Model:
    try:
        return model.model_validate(json)
    except ValidationError as failure:
        error = failure.errors()[0]
    field = ".".join(map(str, error["loc"]))
    if not field:
        raise InvalidResponse("the reply is not a JSON object")
    if error["type"] == "missing" or error["input"] is None:
        raise InvalidResponse(f"'{field}' is missing from the reply")
    # The value is not quoted, since a proxy may have echoed the token into it.
    raise InvalidResponse(f"'{field}' in the reply is not what it should be")
