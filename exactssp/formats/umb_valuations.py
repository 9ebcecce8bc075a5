"""The valuations in an archive of Storm's binary format, UMB. They stay packed as bits until they are asked for."""

import json
import tarfile
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

import numpy as np

from exactssp.core.arrays import Array, Column, Index, Indices
from exactssp.core.errors import InputError, quote
from exactssp.core.interning import distinct_rows
from exactssp.formats.drn_valuations import LazyColumns
from exactssp.model.annotations import Valuations, VariableValue

_KINDS = ("bool", "uint", "int", "rational")


class Field(NamedTuple):
    """A variable has `size` bits of each state's row, from `first_bit` on, with the lowest bit first."""

    first_bit: int
    size: int
    kind: str
    offset: int
    only_value: int | None
    """That of a variable whose range has just one."""

    def value_in(self, packed: bytes) -> VariableValue:
        bits = int.from_bytes(packed, "little") >> self.first_bit & (1 << self.size) - 1
        if self.kind == "bool":
            return bool(bits)
        if self.kind != "rational":
            return self.offset + (_signed(bits, self.size) if self.kind == "int" else bits)
        half = self.size // 2
        bottom, top = divmod(bits, 1 << half)
        number = Fraction(_signed(top, half), bottom)
        return int(number) if number.denominator == 1 else number


def _signed(bits: int, size: int) -> int:
    return bits - (1 << size) if bits >> (size - 1) else bits


@dataclass(frozen=True, eq=False)
class PackedValuations(Valuations):
    """State s has the bytes `rows[s]`."""

    rows: Array
    fields: Mapping[str, Field]

    def __len__(self) -> int:
        return len(self.rows)

    def at(self, state: int) -> dict[str, VariableValue]:
        row = self.rows[state].tobytes()
        return {name: field.value_in(row) for name, field in self.fields.items()}

    def columns(self) -> Mapping[str, Column[VariableValue]]:
        return self._columns

    @cached_property
    def _columns(self) -> LazyColumns:
        return LazyColumns(self.fields, self.column_of)

    def column_of(self, name: str) -> Column[VariableValue]:
        """One variable at every state."""
        field = self.fields[name]
        first_byte, shift = divmod(field.first_bit, 8)
        width = (shift + field.size + 7) // 8
        mask = np.frombuffer(((1 << field.size) - 1 << shift).to_bytes(width, "little"), np.uint8)
        own = self.rows[:, first_byte : first_byte + width] & mask
        begin = np.arange(len(own), dtype=Index) * width
        index, first = distinct_rows(own.ravel(), begin, begin + width)
        return Column(index, [field._replace(first_bit=shift).value_in(row.tobytes()) for row in own[first]])

    def take(self, states: Indices) -> Valuations:
        return PackedValuations(self.rows[states], self.fields)

    def of_variables(self, names: Iterable[str]) -> "PackedValuations":
        """Just these variables, in this order."""
        return PackedValuations(self.rows, {name: self.fields[name] for name in names})


def read_valuations(path: Path) -> PackedValuations | None:
    """The states' valuations in an archive that Storm has just written, or None if the model has no variables."""
    with tarfile.open(path, "r:") as archive:

        def content(name: str) -> bytes:
            file = archive.extractfile(name)
            assert file is not None
            return file.read()

        index = json.loads(content("index.json"))
        [layout] = index.get("valuations", {}).get("states", {}).get("classes") or [{"variables": []}]
        fields, bits = {}, 0
        for entry in layout["variables"]:
            if "padding" in entry:
                bits += entry["padding"]
                continue
            size, kind, lower = entry["type"]["size"], entry["type"]["type"], entry.get("lower")
            only_value = lower if lower == entry.get("upper") else None
            field = fields[entry["name"]] = Field(bits, size, kind, entry.get("offset", 0), only_value)
            if field.kind not in _KINDS or entry.get("is-optional"):
                raise InputError(f"Storm keeps the variable {quote(entry['name'])} in a way that cannot be read")
            bits += field.size
        if not fields:
            return None
        packed = np.frombuffer(content("valuations/states/valuations.bin"), np.uint8)
    return PackedValuations(packed.reshape(index["transition-system"]["#states"], bits // 8), fields)
