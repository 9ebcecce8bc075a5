"""Models from the arrays of QuantEcon and pymdptoolbox. Sparse matrices are read through their own methods."""

import math
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from exactssp.core.errors import InputError, quote
from exactssp.core.numbers import whole_number
from exactssp.formats.rows import DEFAULT_GOAL, model_of_source
from exactssp.model import Model

LAYOUTS = ("quantecon", "pymdptoolbox")
Row = tuple[int, int, int, Any, Any]


def _dense(given: Any, name: str) -> Any:
    """Python's own numbers stay as they are: numpy would turn a long integer beside a float into a float."""
    try:
        array = given.toarray() if hasattr(given, "toarray") else np.asarray(given)
    except ValueError:
        raise InputError(f"{name}: the rows have different lengths") from None
    first = given
    while isinstance(first, list | tuple) and first:
        first = first[0]
    return array if hasattr(first, "dtype") else np.array(given, object)


def _matrix(given: Any, name: str, shape: tuple[int, int]) -> Any:
    matrix = given.tocoo().tocsr() if hasattr(given, "tocoo") else _dense(given, name)  # which adds up repeats
    if matrix.shape != shape:
        raise InputError(f"{name}: expected a matrix of shape {shape} but got {matrix.shape}")
    return matrix


def _row(matrix: Any, number: int) -> tuple[list[int], Any]:
    """The columns and values of a row's entries that are not 0."""
    if isinstance(matrix, np.ndarray):
        columns = np.flatnonzero(matrix[number])
        return columns.tolist(), matrix[number, columns]
    entries = slice(matrix.indptr[number], matrix.indptr[number + 1])
    return matrix.indices[entries].tolist(), matrix.data[entries]


def _shape(given: Any, name: str) -> tuple[int, ...]:
    """The shape of an array, a sparse matrix, or a sequence of sparse matrices."""
    is_sequence = isinstance(given, list | tuple) or (isinstance(given, np.ndarray) and given.ndim == 1)
    if is_sequence and len(given) and np.ndim(given[0] if hasattr(given[0], "shape") else 0) == 2:
        return len(given), *given[0].shape
    return tuple(given.shape if hasattr(given, "shape") else _dense(given, name).shape)


class _Rows:
    def __init__(self, maximize: bool) -> None:
        self.unavailable = -math.inf if maximize else math.inf

    def of(self, state: int, action: int, row: tuple[list[int], Any], reward: Any) -> Iterator[Row]:
        """An empty row is kept as a probability of 0, so that it is refused and not silently dropped."""
        if isinstance(reward, dict) or reward != self.unavailable:
            for successor, probability in zip(*row, strict=True) if row[0] else [(state, 0)]:
                yield (
                    state,
                    action,
                    successor,
                    probability,
                    reward.get(successor, 0) if isinstance(reward, dict) else reward,
                )

    def of_pairs(self, transitions: Any, rewards: Any, states: Any, actions: Any) -> Iterator[Row]:
        count, size = _shape(transitions, "transitions")
        columns = [_dense(states, "s_indices"), _dense(actions, "a_indices"), _dense(rewards, "rewards")]
        if any(column.shape != (count,) for column in columns):
            raise InputError(f"s_indices, a_indices and rewards must each have {count:,} entries, one for each pair")
        pairs = [
            (whole_number(i, "s_indices", size - 1), whole_number(u, "a_indices", 2**63))
            for i, u in zip(*columns[:2], strict=True)
        ]
        if len(set(pairs)) < count:
            raise InputError(
                f"s_indices and a_indices list the pair {Counter(pairs).most_common(1)[0][0]} more than once"
            )
        matrix = _matrix(transitions, "transitions", (count, size))
        for number, (state, action, reward) in enumerate(zip(*columns, strict=True)):
            yield from self.of(state, action, _row(matrix, number), reward)

    def of_actions(self, transitions: Sequence[Any], rewards: Any, size: int) -> Iterator[Row]:
        count, shape = len(transitions), _shape(rewards, "rewards")
        if shape not in ((size, count), (size,), (count, size, size)):
            raise InputError(f"rewards: the shape {shape} does not fit {size:,} states and {count:,} actions")
        table = None if len(shape) == 3 else _dense(rewards, "rewards")
        for action in range(count):
            matrix = _matrix(transitions[action], "transitions", (size, size))
            own = _matrix(rewards[action], "rewards", (size, size)) if table is None else None
            for state in range(size):
                if table is None:
                    reward: Any = dict(zip(*_row(own, state), strict=True))
                else:
                    reward = table[state] if table.ndim == 1 else table[state, action]
                yield from self.of(state, action, _row(matrix, state), reward)


def from_arrays(
    transitions: Any, rewards: Any, *, layout: str | None = None, s_indices: Any = None, a_indices: Any = None,
    goal: int | list[int] | None = None, maximize: bool = True, strict: bool = False,
) -> Model:  # fmt: skip
    """A model whose states and actions are numbered from 0. A reward of -inf marks an action as unavailable.

    `layout` is "quantecon" for transitions (S, A, S), or "pymdptoolbox" for (A, S, S); it is needed only if S = A.
    With `s_indices` and `a_indices` the arrays have one row for each pair. `goal` lists or masks any goal states.
    """
    if layout is not None and layout not in LAYOUTS:
        raise InputError(f"layout: expected one of {LAYOUTS} but got {quote(layout)}")
    if hasattr(transitions, "toarray") and transitions.ndim == 3:
        transitions = transitions.toarray()
    shape, reader = _shape(transitions, "transitions"), _Rows(maximize)
    is_by_pair = s_indices is not None or a_indices is not None
    fitting = [name for axis, name in enumerate(LAYOUTS) if len(shape) == 3 and shape[axis] == shape[2]]
    if is_by_pair and len(shape) == 2:
        rows = reader.of_pairs(transitions, rewards, s_indices, a_indices)
    elif is_by_pair or not fitting or layout not in (None, *fitting):
        expected = "(pairs, S)" if is_by_pair else "(S, A, S) for quantecon or (A, S, S) for pymdptoolbox"
        raise InputError(f"transitions: expected the shape {expected}, but got {shape}")
    elif layout is None and len(fitting) > 1:
        raise InputError(f"transitions: the shape {shape} fits both layouts; set layout to one of {LAYOUTS}")
    else:
        by_action = transitions
        if (layout or fitting[0]) == "quantecon":
            by_action = _dense([_dense(part, "transitions") for part in transitions], "transitions").swapaxes(0, 1)
        rows = reader.of_actions(by_action, rewards, shape[2])
    goals = DEFAULT_GOAL if goal is None else np.asarray(goal) if isinstance(goal, list) else goal
    return model_of_source(rows, "the arrays", goals, maximize, strict=strict, states=range(shape[-1]))
