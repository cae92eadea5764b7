from ci_history.analysis.advice import Harm
from ci_history.analysis.alarms import Gap
from ci_history.analysis.timing.judge import LimitVerdict
from ci_history.causes.vocabulary import NEVER_RAN, STOPPED, Cause, Evidence
from ci_history.render import check, progress
from ci_history.render.words import vocabulary
from ci_history.sync.depth import Stage


def test_every_value_has_its_words():
    assert set(vocabulary.CAUSES) == set(Cause)
    assert set(vocabulary.HARMS) == set(Harm)
    assert set(vocabulary.VERDICTS) == set(LimitVerdict)
    assert set(vocabulary.UNREAD_REASONS) == {*Evidence, "forbidden"} - {Evidence.READ}
    assert set(vocabulary.STATES) >= {"success", *STOPPED, *NEVER_RAN}
    assert set(check._GAPS) == set(Gap)
    assert set(progress._STAGES) == set(Stage)
