import pytest

from balcao.models.fallback import WithFallback
from balcao.models.interface import AssistantMessage, Completion, ModelError
from tests.models.samples import prompt
from tests.support.clock import ManualClock


class TimedModel:
    def __init__(self, name, clock, seconds=1, fails=None):
        self.name, self.clock, self.seconds, self.fails = name, clock, seconds, fails
        self.asked = 0

    def complete(self, prompt, deadline):
        self.asked += 1
        late = self.clock.now() + self.seconds > deadline
        self.clock.sleep(min(self.seconds, deadline - self.clock.now()))
        if late or self.fails:
            raise ModelError(self.fails or "timeout", f"{self.name} failed")
        return Completion(AssistantMessage("Oi"), self.name)


class Pair:
    def __init__(self, primary, fallback=None):
        self.clock = ManualClock()
        self.primary = TimedModel("primary", self.clock, **primary)
        self.fallback = TimedModel("fallback", self.clock, **fallback or {})
        self._model = WithFallback(self.primary, self.fallback, self.clock)

    def who_answers(self):
        return self._model.complete(prompt(), self.clock.now() + 180).model


def test_a_slow_primary_still_answers():
    pair = Pair({"seconds": 50})

    assert (pair.who_answers(), pair.fallback.asked) == ("primary", 0)


def test_a_primary_that_hangs_leaves_time_for_a_slow_fallback():
    assert Pair({"seconds": 999}, {"seconds": 50}).who_answers() == "fallback"


@pytest.mark.parametrize("kind", ["credentials", "quota", "context", "rejected", "unavailable"])
def test_any_quick_failure_gives_the_fallback_all_the_time_left(kind):
    assert Pair({"fails": kind}, {"seconds": 170}).who_answers() == "fallback"


def test_an_outage_is_not_waited_out_again_for_a_minute():
    pair = Pair({"fails": "unavailable"})
    pair.who_answers()
    pair.primary.fails = None

    assert pair.who_answers() == "fallback"
    pair.clock.sleep(60)
    assert pair.who_answers() == "primary"


def test_one_refused_prompt_does_not_sideline_the_primary():
    pair = Pair({"fails": "rejected"})
    pair.who_answers()
    pair.primary.fails = None

    assert pair.who_answers() == "primary"


def test_a_resting_primary_is_asked_when_the_fallback_fails():
    pair = Pair({"fails": "unavailable"})
    pair.who_answers()
    pair.primary.fails, pair.fallback.fails = None, "quota"

    assert pair.who_answers() == "primary"


def test_when_both_fail_staff_see_both_reasons():
    with pytest.raises(ModelError, match=r"primary failed.*fallback failed") as raised:
        Pair({"fails": "quota"}, {"fails": "unavailable"}).who_answers()

    assert raised.value.kind == "quota"
