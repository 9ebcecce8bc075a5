"""The explicit files of PRISM, and Storm's dialect of them: a .tra file, with labels and rewards beside it."""

import os
import re
from collections import defaultdict
from collections.abc import Iterator
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple, NoReturn

import numpy as np

from exactssp.core.arrays import Column, Index, starts
from exactssp.core.errors import InputError, counted, quote
from exactssp.formats.draft import Draft, Terms
from exactssp.formats.explicit import MAX_STATES, Explicit, choose_reward_model, draft_of_explicit
from exactssp.formats.files import PathLike, decode, read_bytes
from exactssp.formats.options import Options

_COMPRESSION = r"(?:\.xz|\.gz)?"
_BESIDE = re.compile(rf"(?:(\d*)\.(lab|srew|trew)|(?:\.([^.]+))?\.(state|trans)\.rew){_COMPRESSION}", re.IGNORECASE)
_TRA = re.compile(rf"\.tra{_COMPRESSION}$", re.IGNORECASE)
_REWARD_NAME = re.compile(r'^# Reward structure "([^"\n]*)"', re.MULTILINE)
_STORM_KEYS = {"mdp": 3, "dtmc": 2}


class _File:
    """The words of each line that is neither blank nor a comment."""

    def __init__(self, path: PathLike) -> None:
        self.path, self.text, self.line = path, decode(read_bytes(path), path), 0
        self.rows = self._rows()

    def _rows(self) -> Iterator[list[str]]:
        for number, text in enumerate(self.text.splitlines(), 1):
            self.line = number
            if (words := text.split()) and (words[0][0] != "#" or words[0] in ("#DECLARATION", "#END")):
                yield words

    def refuse(self, reason: str) -> NoReturn:
        raise InputError(f"{self.path}, line {self.line}: {reason}")

    def numbers(self, words: list[str]) -> tuple[int, ...]:
        for word in words:
            if not (word.isascii() and word.isdigit() and len(word) < 12):
                self.refuse(f"expected a whole number but got {quote(word)}")
        return tuple(map(int, words))

    def entries(
        self, keys: int, declared: int | None, *, named: bool = False
    ) -> Iterator[tuple[tuple[int, ...], list[str]]]:
        """Rows of `keys` whole numbers and a value, which an action's name may follow."""
        count = 0
        for count, words in enumerate(self.rows, 1):  # noqa: B007
            if not keys < len(words) <= keys + 1 + named:
                self.refuse(
                    f"expected {counted(keys, 'whole number')} and a value, but got {counted(len(words), 'word')}"
                )
            yield self.numbers(words[:keys]), words[keys:]
        if declared not in (None, count):
            self.refuse(f"the first line declares {declared:,} rows, but there are {count:,}; is the file whole?")


class _Row(NamedTuple):
    """`key` is (state, choice, successor), or (state, successor) in a chain."""

    key: tuple[int, ...]
    line: int
    probability: str
    action: str | None


def read(path: PathLike, options: Options) -> Draft:
    """Read a .tra file and the files of the same stem beside it."""
    file = _File(path)
    first = next(file.rows, [""])
    is_storm = first[0].lower() in _STORM_KEYS
    if not is_storm and len(first) not in (2, 3):
        file.refuse("expected the numbers of states, choices and transitions, or the word mdp or dtmc")
    header = () if is_storm else file.numbers(first)
    keys = _STORM_KEYS[first[0].lower()] if is_storm else len(header)
    entries = file.entries(keys, header[-1] if header else None, named=True)
    rows = sorted(_Row(key, file.line, words[0], words[1] if words[1:] else None) for key, words in entries)
    label_path, rewards = _files_beside(Path(path))
    labels = _read_labels(_File(label_path))
    size = header[0] if header else 1 + max((max(row.key[0], row.key[-1]) for row in rows), default=0)
    if size > min(MAX_STATES, len(rows) + len(labels)):
        raise InputError(f"{path}: {size:,} states are too many for its rows and labels; is the file whole?")
    for row in rows:
        if max(row.key[0], row.key[-1]) >= size:
            raise InputError(f"{path}, line {row.line}: a state is not below the declared number, {size:,}")
    for before, row in pairwise(rows):
        if before.key[:-1] == row.key[:-1] and before.action != row.action and keys == 3:
            raise InputError(f"{path}, line {row.line}: the choice has another action's name on line {before.line}")
    if max(labels, default=0) >= size:
        raise InputError(f"{label_path}: there is no state {max(labels):,} in {path}")
    chosen = list(rewards.values())[choose_reward_model(list(rewards), options.cost, str(path))]
    costs = _costs(chosen, rows, keys, size, has_header=not is_storm)

    begins = [k for k, row in enumerate(rows) if not k or row.key[:-1] != rows[k - 1].key[:-1]]
    if len(header) == 3 and header[1] != len(begins):
        raise InputError(f"{path}: the first line declares {header[1]:,} choices, but there are {len(begins):,}")
    model = Explicit(
        source=str(path),
        states=range(size),
        labels=Column.of([labels.get(state, ()) for state in range(size)]),
        pair_start=starts(np.bincount(np.array([rows[k].key[0] for k in begins], Index), minlength=size)),
        action=Column.of([rows[k].action or str(rows[k].key[1] if keys == 3 else 0) for k in begins]),
        outcome_start=np.array([*begins, len(rows)], Index),
        successor=np.array([row.key[-1] for row in rows], Index),
        probability=Column.of([row.probability for row in rows]),
        cost=costs,
        state_place=lambda _: str(path),
        outcome_place=lambda outcome: f"{path}, line {rows[outcome].line}",
    )
    return draft_of_explicit(model, options)


def _files_beside(path: Path) -> tuple[Path, dict[str, dict[bool, _File]]]:
    """The label file, and by name each reward model's files: for states (True) and for transitions (False)."""
    stem, labels, names = _TRA.sub("", path.name), None, sorted(os.listdir(path.parent))
    models = [_TRA.sub("", name) for name in names if _TRA.search(name)]  # m2.srew is m.tra's unless there is an m2.tra
    rewards: dict[str, dict[bool, _File]] = defaultdict(dict)
    for name in names:
        if not (match := name.startswith(stem) and _BESIDE.fullmatch(name, len(stem))):
            continue
        other, kind = path.with_name(name), (match[2] or match[4]).lower()
        if kind == "lab":
            labels = labels or (None if match[1] else other)
        elif not any(len(other) > len(stem) and name.startswith(other) for other in models):
            file = _File(other)
            named = _REWARD_NAME.search(file.text)
            files = rewards[named[1] if named else match[1] or match[3] or ""]
            if (earlier := files.setdefault(kind in ("srew", "state"), file)) is not file:
                raise InputError(f"{path}: both {earlier.path} and {other} hold the same rewards; remove one")
    if labels is None or not rewards:
        missing = f"{stem}.lab, which marks the goal" if labels is None else f"{stem}.srew or {stem}.trew, with costs"
        raise InputError(f"{path}: there is no file {missing}, beside it")
    return labels, rewards


def _read_labels(file: _File) -> dict[int, tuple[str, ...]]:
    first, names = next(file.rows, []), dict[str, str]()
    if first == ["#DECLARATION"]:
        while (words := next(file.rows, None)) != ["#END"]:
            names |= {word: word for word in words or file.refuse("#END is missing")}
    else:
        names = dict(re.findall(r'(?<!\d)(\d+)="([^"]*)"', " ".join(first)))
    labels: dict[int, tuple[str, ...]] = {}
    for words in file.rows:
        [state] = file.numbers([words[0].removesuffix(":")])
        if unknown := [word for word in words[1:] if word not in names]:
            file.refuse(f"the label {quote(unknown[0])} is not declared")
        labels[state] = (*labels.get(state, ()), *(names[word] for word in words[1:]))
    return labels


def _costs(files: dict[bool, _File], rows: list[_Row], keys: int, size: int, *, has_header: bool) -> Column[Terms]:
    """An outcome costs its state's reward plus its own."""
    rewards: dict[tuple[int, ...], str] = {}
    known = {row.key for row in rows}
    for is_by_state, file in files.items():
        header = file.numbers(next(file.rows, [])) if has_header else ()
        if has_header and header[:1] != (size,):
            file.refuse(f"expected a first line that declares {size:,} states, like the .tra file")
        for key, [reward] in file.entries(1 if is_by_state else keys, header[-1] if header else None):
            if key in rewards or not (key[0] < size if is_by_state else key in known):
                file.refuse("this row is repeated, or names something that the .tra file does not have")
            rewards[key] = reward
    return Column.of([Terms((rewards.get(row.key[:1], "0"), rewards.get(row.key, "0"))) for row in rows])
