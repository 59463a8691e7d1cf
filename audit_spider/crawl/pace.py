"""How fast one host is asked: the pause between its requests, and how many go at once."""

import math
import time

from audit_spider.core.network import NetworkSettings

_MOST_AT_ONCE = 8
_ANSWERS_A_STEP_UP = 3
_SHORTEST_GAP = 0.01  # seconds, as are the next three
_FIRST_GAP = 0.05  # after a refusal
_LONGEST_GAP = 2.0
_JITTER = 0.05
_SLOW = 2  # times the usual response time


class Pace:
    """It holds --delay, unless the host is the user's own or has refused us.

    An own host starts at the usual delay. The pause then shrinks with each answer, and after that
    more requests go at once, for as long as the response time holds.
    """

    __slots__ = (
        "_answers",
        "_easing",
        "_fell_back_at",
        "_least_gap",
        "_most",
        "_recent",
        "_settings",
        "_usual",
        "at_once",
        "gap",
    )

    def __init__(self, settings: NetworkSettings) -> None:
        self.gap = self._least_gap = settings.gap
        self.at_once = self._most = 1
        self._settings = settings
        self._easing = 0.5
        self._answers = 0  # good ones, since it last fell back
        self._fell_back_at = -math.inf
        self._usual = self._recent = math.inf  # response times

    def note_owned(self) -> None:
        if not self._settings.delay:
            self._least_gap, self._most = 0.0, _MOST_AT_ONCE

    def note_answer(self, began: float) -> None:
        """Take in a response that was no refusal, to a request begun at this monotonic time."""
        if began < self._fell_back_at:  # it began at a pace that is gone already
            return
        seconds = time.monotonic() - began
        self._recent = seconds if self._recent == math.inf else 0.7 * self._recent + 0.3 * seconds
        if self.at_once == 1:  # then its response time is not our doing
            self._usual = self._recent
        elif self._recent > _SLOW * self._usual + _JITTER:
            self.at_once, self._answers = self.at_once // 2, -4 * _ANSWERS_A_STEP_UP
            self._recent, self._fell_back_at = self._usual, time.monotonic()
            return
        self._answers += 1
        if self.gap > self._least_gap:
            eased = self.gap * self._easing
            self.gap = max(self._least_gap, eased if eased > _SHORTEST_GAP else 0)
        elif self._answers > 0 and self._answers % _ANSWERS_A_STEP_UP == 0:
            self.at_once = min(self.at_once + 1, self._most)

    def fall_back(self, began: float = math.inf) -> None:
        """Take in a refusal: go one at a time, and if we did so already, pause for longer."""
        if began < self._fell_back_at:
            return
        is_new = self._answers > 0 or self.gap < 4 * _FIRST_GAP  # else a longer gap has not helped
        if self.at_once == 1 and is_new:
            self.gap = max(self._least_gap, min(max(2 * self.gap, _FIRST_GAP), _LONGEST_GAP))
        self.at_once, self._answers, self._easing = 1, 0, 0.95
        self._fell_back_at = time.monotonic()
