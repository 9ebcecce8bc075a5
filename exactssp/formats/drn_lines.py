"""What follows `state 3` and `action` in a DRN file: a name, rewards in brackets, and labels.

With floats for rewards, nearly all lines differ. So they are cut into their parts by whole arrays, and only the
distinct names and labels are parsed.
"""

import re
from collections.abc import Callable, Sequence
from typing import NoReturn, TypeVar

import numpy as np

from exactssp.core.arrays import Column, Index, Indices, Mask, end_to_end, starts
from exactssp.core.errors import InputError, counted, quote
from exactssp.core.interning import distinct_rows
from exactssp.formats.drn_scan import Spans
from exactssp.model import Name

T = TypeVar("T")

_LABEL = re.compile(r'"([^"]*)"|(\S+)')
_OPEN, _CLOSE, _COMMA, _SLASH = b"[],/"


class Lines:
    """The distinct lines of one kind, joined in `text`. `place` names the line of a byte of the file.

    Only the line of an action has a name before its rewards.
    """

    def __init__(self, data: bytes, spans: Spans, place: Callable[[int], str], *, are_actions: bool) -> None:
        self.kind = spans.kind
        self._place: Callable[[int], str] = lambda line: place(int(spans.text_begin[line]))
        start = starts(spans.text_end - spans.text_begin + 1)
        lines = end_to_end(np.frombuffer(data, np.uint8), spans.text_begin, start)
        self.text = lines.tobytes() + b"0\n"  # the last is the reward of a line that has none
        self._bytes = np.frombuffer(self.text, np.uint8)
        self._begin, self._end, self._zero = start[:-1], start[1:] - 1, start[-1]
        is_slash = self._bytes == _SLASH
        self._comment = _next(self._places(is_slash[:-1] & is_slash[1:]), self._begin, self._end)
        self._opening = _next(self._places(self._bytes == _OPEN), self._begin, self._comment)
        self._has_rewards = self._opening < self._comment
        if not are_actions:
            self._has_rewards &= self._parsed(self._begin, self._opening, str).where(lambda before: not before)
        self._limit = self._comment if are_actions else self._end
        self._closing = _next(self._places(self._bytes == _CLOSE), self._opening, self._limit)

    def _places(self, is_wanted: Mask) -> Indices:
        """Where the wanted bytes are, and then the end of the text."""
        return np.append(np.flatnonzero(is_wanted), len(self.text))

    def _refuse(self, line: int, expected: str, begin: Indices) -> NoReturn:
        got = self.text[begin[line] : self._limit[line]].decode(errors="replace").strip()
        raise InputError(f"{self._place(line)}: expected {expected} but got {quote(got)}")

    def _parsed(self, begin: Indices, end: Indices, parse: Callable[[str], T]) -> Column[T]:
        """One part of each line."""
        kind, first = distinct_rows(self._bytes, begin, end)
        table = []
        for line in first.tolist():
            try:
                table.append(parse(self.text[begin[line] : end[line]].decode().strip()))
            except UnicodeDecodeError as error:
                raise InputError(f"{self._place(line)}: {error}") from None
        return Column(kind, table)

    def first_reward_count(self) -> int:
        """How many rewards stand in the first brackets, and 0 if there are none."""
        lines = np.flatnonzero(self._has_rewards)[:1].tolist()
        return sum(self.text.count(b",", self._opening[line], self._closing[line]) + 1 for line in lines)

    def rewards(self, count: int) -> Sequence[tuple[Indices, Indices]]:
        """For each of so many reward models, where its number begins and ends in each line."""
        spans, mark, commas = [], self._opening, self._places(self._bytes == _COMMA)
        is_wrong = self._closing == self._limit
        for _ in range(count):
            is_wrong |= mark == self._closing
            begin, mark = np.minimum(mark + 1, self._closing), _next(commas, mark + 1, self._closing)
            spans.append(
                (np.where(self._has_rewards, begin, self._zero), np.where(self._has_rewards, mark, self._zero + 1))
            )
        if (is_wrong := self._has_rewards & (is_wrong | (mark != self._closing))).any():
            self._refuse(int(is_wrong.argmax()), f"{counted(count, 'reward')} in brackets", self._opening)
        return spans

    def names(self) -> Column[Name]:
        """The name of each action in the file."""
        after = np.minimum(self._closing + 1, self._limit)
        if (is_wrong := self._parsed(after, self._limit, str).where(bool)).any():
            self._refuse(int(is_wrong.argmax()), "nothing after an action's rewards", after)
        names: Column[Name] = self._parsed(self._begin, self._opening, str)
        return Column(names.index.take(self.kind), names.table)

    def labels(self) -> Column[tuple[str, ...]]:
        """The labels of each state in the file."""
        labels = self._parsed(np.where(self._has_rewards, self._closing + 1, self._begin), self._end, _labels_in)
        if (is_wrong := labels.where(lambda found: found is None)).any():
            self._refuse(int(is_wrong.argmax()), "a state's number, then rewards, then labels,", self._begin)
        return labels.map(lambda found: found or ()).take(self.kind).compact()


def _next(places: Indices, begin: Indices, limit: Indices) -> Indices:
    """For each line, the first of `places` from `begin` on, or else its `limit`."""
    found: Indices = np.minimum(places[np.searchsorted(places, begin)], limit)
    return found.astype(Index)


def _labels_in(text: str) -> tuple[str, ...] | None:
    """None if something there cannot be a label."""
    labels = []
    for quoted, bare in _LABEL.findall(text):
        if bare.startswith("//"):
            break
        if bare.startswith(("[", ".")):
            return None
        labels.append(quoted or bare)
    return tuple(labels)
