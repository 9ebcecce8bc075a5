"""One pass over the body of a DRN file, from bytes to integer arrays.

Only the structure is parsed here. The rest of each line is left as a span of bytes, so that each distinct
text is parsed once.
"""

from typing import NamedTuple, TypeAlias

import numpy as np
import numpy.typing as npt

from exactssp.core.arrays import Index, Indices
from exactssp.core.compile_policy import expect_model
from exactssp.core.interning import distinct_rows
from exactssp.core.kernel import inner_helper, kernel

_Bytes: TypeAlias = npt.NDArray[np.uint8]

_NEWLINE, _SPACE, _SLASH, _ZERO, _NINE, _COLON, _OPEN, _CLOSE = b"\n /09:[]"
_STATE, _ACTION = tuple(b"state"), tuple(b"action")
_SAMPLE, _LEAST_STRIDE, _FEW_REPEATS = 4096, 16, 4
_STATE_LINE, _ACTION_LINE, _OUTCOME_LINE, _COMMENT_LINE, _BAD_LINE = range(5)

FAULTS = (
    "",
    "expected 'state', 'action' or 'target : probability'",
    "states must be numbered 0, 1, 2, … in order, up to the count in @nr_states",
    "an action comes before any state",
    "a transition comes before any action of its state",
    "the successor is not a state: it is beyond the count in @nr_states",
    "the action before this line has no transitions",
    "the last action has no transitions; is the file cut off?",
)
_UNEXPECTED, _STATE_ORDER, _NO_STATE, _NO_ACTION, _NO_SUCH_STATE, _EMPTY_ACTION, _CUT_OFF = range(1, 8)


class Spans(NamedTuple):
    """What follows the structure on each line of one kind: line k has the `kind[k]`-th distinct text, from `begin[k]`.

    Distinct text d first stands at the bytes from `text_begin[d]` up to `text_end[d]`.
    """

    kind: Indices
    begin: Indices
    text_begin: Indices
    text_end: Indices


class Body(NamedTuple):
    """The scanned body. If `fault` is not empty, it stops at byte `position`.

    State s has the valuation `data[valuation_begin[s]:valuation_end[s]]`: what stands between the brackets of a
    comment `//[x=1 & y=2]` on the line after its own. Without such a comment, the span is empty.
    """

    fault: str
    position: int
    pair_start: Indices
    outcome_start: Indices
    successor: Indices
    states: Spans
    actions: Spans
    probabilities: Spans
    valuation_begin: Indices
    valuation_end: Indices


class _Lines(NamedTuple):
    """Room for the lines of one kind. Line k has its text from byte `begin[k]` up to `end[k]`.

    `link[k]` is a state's first pair, an action's first outcome, or an outcome's successor. It has one spare entry.
    """

    link: Indices
    begin: Indices
    end: Indices


def _room_for(count: int) -> _Lines:
    return _Lines(np.empty(count + 1, Index), np.empty(count, Index), np.empty(count, Index))


def scan(data: bytes, offset: int, state_count: int) -> Body:
    """Scan `data`, which ends with a newline, from `offset`."""
    expect_model(min(state_count, len(data) // len("state 0")))
    raw = np.frombuffer(data, np.uint8)
    # The shortest lines of each kind bound their number, whatever the header declares. Unused room takes no memory.
    states = _room_for(min(state_count, len(data) // len("state 0")))
    actions, outcomes = _room_for(len(data) // len("action\n0:\n") + 1), _room_for(len(data) // len("0:\n"))
    fault, position, states_read, pairs_read, outcomes_read = _read_lines(
        raw, offset, state_count, states, actions, outcomes
    )

    def texts(lines: _Lines, count: int) -> Spans:
        begin, end = lines.begin[:count], lines.end[:count]
        kind, first = distinct_rows(raw, begin, end)
        return Spans(kind, begin, begin[first], end[first])

    def numbers(lines: _Lines, count: int) -> Spans:
        """The same, unless a sample shows that hardly any repeat."""
        begin, end, stride = lines.begin[:count], lines.end[:count], count // _SAMPLE
        if stride < _LEAST_STRIDE:
            return texts(lines, count)
        sample = stride * np.arange(_SAMPLE) + np.arange(_SAMPLE) ** 2 % stride
        if len(distinct_rows(raw, begin[sample], end[sample])[1]) < _SAMPLE - _FEW_REPEATS:
            return texts(lines, count)
        return Spans(np.arange(count, dtype=Index), begin, begin, end)

    valuation_begin, valuation_end = np.zeros(states_read, Index), np.zeros(states_read, Index)
    _find_valuations(raw, states.end[:states_read], valuation_begin, valuation_end)
    return Body(
        fault=FAULTS[fault],
        position=min(position, len(data) - 1),
        pair_start=states.link[: states_read + 1],
        outcome_start=actions.link[: pairs_read + 1],
        successor=outcomes.link[:outcomes_read],
        states=texts(states, states_read),
        actions=texts(actions, pairs_read),
        probabilities=numbers(outcomes, outcomes_read),
        valuation_begin=valuation_begin,
        valuation_end=valuation_end,
    )


@kernel(writes=("states", "actions", "outcomes"))
def _read_lines(
    data: _Bytes, position: int, state_count: int, states: _Lines, actions: _Lines, outcomes: _Lines
) -> tuple[int, int, int, int, int]:
    """Record lines up to the first fault. Returns that fault or 0, where it stopped, and how many of each it read."""
    state = pair = outcome = fault = 0  # the first three number the next line of their kind
    while 0 <= position < len(data) and not fault:  # the lower bound spares compiled code a test at every byte
        if data[position] <= _SPACE:
            position += 1
            continue
        kind, number, begin = _read_start_of_line(data, position, state_count)
        position = _end_of_line(data, begin)
        if kind == _OUTCOME_LINE:
            if state == 0 or states.link[state - 1] == pair:
                fault = _NO_ACTION
            elif number == state_count:
                fault = _NO_SUCH_STATE
            else:
                outcomes.link[outcome], outcomes.begin[outcome], outcomes.end[outcome] = number, begin, position
                outcome += 1
        elif kind == _COMMENT_LINE:
            continue
        elif kind == _BAD_LINE:
            fault = _UNEXPECTED
        elif pair > 0 and actions.link[pair - 1] == outcome:
            fault = _EMPTY_ACTION
        elif kind == _STATE_LINE:
            if number != state or state == len(states.begin):
                fault = _STATE_ORDER
            else:
                states.link[state], states.begin[state], states.end[state] = pair, begin, position
                state += 1
        elif state == 0:
            fault = _NO_STATE
        else:
            actions.link[pair], actions.begin[pair], actions.end[pair] = outcome, begin, position
            pair += 1
    if not fault and pair > 0 and actions.link[pair - 1] == outcome:
        fault = _CUT_OFF
    states.link[state], actions.link[pair] = pair, outcome
    return fault, position, state, pair, outcome


@inner_helper
def _read_start_of_line(data: _Bytes, position: int, state_count: int) -> tuple[int, int, int]:
    """Read `7 :`, `action`, `state 7` or `//`: the kind of line, its number or -1, and where its text begins."""
    kind, number = _BAD_LINE, -1
    if _ZERO <= data[position] <= _NINE:
        number, position = _read_number(data, position, state_count)
        position = _skip_blanks(data, position)
        if data[position] == _COLON:
            kind, position = _OUTCOME_LINE, position + 1
    elif _is_word_at(data, position, _ACTION):
        kind, position = _ACTION_LINE, position + len(_ACTION)
    elif _is_word_at(data, position, _STATE):
        kind = _STATE_LINE
        number, position = _read_number(data, _skip_blanks(data, position + len(_STATE)), state_count)
    elif data[position] == _SLASH and data[position + 1] == _SLASH:
        kind = _COMMENT_LINE
    return kind, number, position


@inner_helper
def _is_word_at(data: _Bytes, position: int, word: tuple[int, ...]) -> bool:
    """Whether `word` stands at `position`, with white space after it."""
    matched = 0
    while matched < len(word) and data[position + matched] == word[matched]:
        matched += 1
    return matched == len(word) and data[position + matched] <= _SPACE


@inner_helper
def _read_number(data: _Bytes, position: int, cap: int) -> tuple[int, int]:
    """The number at `position`, but at most `cap` and -1 if there is none, and the position after it."""
    number = -1
    while _ZERO <= data[position] <= _NINE:
        number = min(10 * max(number, 0) + int(data[position]) - _ZERO, cap)
        position += 1
    return number, position


@inner_helper
def _skip_blanks(data: _Bytes, position: int) -> int:
    while data[position] <= _SPACE and data[position] != _NEWLINE:
        position += 1
    return position


@inner_helper
def _end_of_line(data: _Bytes, position: int) -> int:
    while data[position] != _NEWLINE:
        position += 1
    return position


@kernel(writes=("begin", "end"))
def _find_valuations(data: _Bytes, state_line_end: Indices, begin: Indices, end: Indices) -> None:
    """Record the span between the brackets for each state whose next line that is not blank reads `//[...]`."""
    for state in range(len(state_line_end)):
        first = int(state_line_end[state])
        while first < len(data) - 1 and data[first] <= _SPACE:
            first += 1
        if data[first] != _SLASH or data[first + 1] != _SLASH or data[first + 2] != _OPEN:
            continue
        last = _end_of_line(data, first)
        while data[last] <= _SPACE:
            last -= 1
        if data[last] == _CLOSE:
            begin[state], end[state] = first + len("//["), last
