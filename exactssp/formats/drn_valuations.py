"""The valuations in a DRN file's comments, such as `//[x=1 & !done]`. They stay text until they are asked for."""

import re
from collections.abc import Callable, Collection, Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from exactssp.core.arrays import Column, Index, Indices, starts
from exactssp.core.interning import distinct_rows
from exactssp.model.annotations import Valuations, VariableValue, read_value


@dataclass(frozen=True, eq=False)
class CommentValuations(Valuations):
    """State s has the line of `text` that starts at `line_start[line[s]]`."""

    text: bytes
    line_start: Indices
    line: Indices

    def __len__(self) -> int:
        return len(self.line)

    def _items(self, line: int) -> list[bytes]:
        return self.text[self.line_start[line] : self.line_start[line + 1]].split(b"&")

    @cached_property
    def _names(self) -> list[str | None]:
        """The variable at each position. Storm leaves a blank for one that is true, so only a false one tells."""
        names: list[str | None] = []
        for position in range(len(self._items(0))):
            found = re.search(rb"(?m)^(?:[^&\n]*&){%d}[ \t]*!?([^\s&=!]+)" % position, self.text)
            names.append(found and found[1].decode(errors="replace"))
        return names

    def at(self, state: int) -> dict[str, VariableValue]:
        items = zip(self._names, self._items(self.line[state]), strict=False)
        return {name: _value(item) for name, item in items if name is not None}

    def columns(self) -> Mapping[str, Column[VariableValue]]:
        return self._columns

    @cached_property
    def _columns(self) -> "LazyColumns":
        return LazyColumns(dict.fromkeys(filter(None, self._names)), self.column_of)

    @cached_property
    def _item_ends(self) -> Indices:
        """For each line, where each of its items ends."""
        text = np.frombuffer(self.text, np.uint8)
        ends = np.flatnonzero((text == ord("&")) | (text == ord("\n")))
        return ends.astype(Index).reshape(-1, len(self._names))

    def column_of(self, name: str) -> Column[VariableValue]:
        """One variable at every state."""
        position = self._names.index(name)
        begin = self._item_ends[:, position - 1] + 1 if position else self.line_start[:-1]
        end = self._item_ends[:, position].copy()
        index, first = distinct_rows(np.frombuffer(self.text, np.uint8), begin, end)
        return Column(index[self.line], [_value(self.text[begin[line] : end[line]]) for line in first])

    def take(self, states: Indices) -> Valuations:
        return CommentValuations(self.text, self.line_start, self.line[states])


class LazyColumns(Mapping[str, Column[VariableValue]]):
    """Each variable is read when it is first asked for."""

    def __init__(self, names: Collection[str], column_of: Callable[[str], Column[VariableValue]]) -> None:
        self._names, self._column_of = names, column_of
        self._read: dict[str, Column[VariableValue]] = {}

    def __getitem__(self, name: str) -> Column[VariableValue]:
        if name not in self._read:
            if name not in self._names:
                raise KeyError(name)
            self._read[name] = self._column_of(name)
        return self._read[name]

    def __contains__(self, name: object) -> bool:
        return name in self._names

    def __iter__(self) -> Iterator[str]:
        return iter(self._names)

    def __len__(self) -> int:
        return len(self._names)


def _value(item: bytes) -> VariableValue:
    name, is_assigned, value = item.decode(errors="replace").strip().partition("=")
    return read_value(value.strip()) if is_assigned else not name.startswith("!")


def comment_valuations(data: bytes, begin: Indices, end: Indices) -> CommentValuations | None:
    """The valuations in the spans of `data`, if every state has one with as many variables."""
    if not (end > begin).any():
        return None
    lines = [data[low:high] for low, high in zip(begin.tolist(), end.tolist(), strict=True)]
    if len({line.count(b"&") for line in lines}) > 1:
        return None
    return CommentValuations(b"\n".join([*lines, b""]), starts(end - begin + 1), np.arange(len(lines), dtype=Index))
