"""The oscillations of the claim policy_total, with the hints that Waves.v asks for. The rules confirm the hints."""

from collections.abc import Iterable
from math import lcm
from typing import NamedTuple

from gmpy2 import mpq

from exactssp import checker
from exactssp.certificates.coq_export.script import Writer, natural, number
from exactssp.certificates.document import Claims


class _Group(NamedTuple):
    """The sum of some oscillations at the state `sample` repeats after `period` steps, and is least at `step`."""

    position: int
    sample: int
    period: int
    step: int


class _LeastSums:
    """Splits the oscillations of each state into groups, and writes a group once for all states that share it."""

    def __init__(self, writer: Writer, sections: list[Claims]) -> None:
        self.sections = sections
        self.waves = [[[writer.sign * mpq(text) for text in wave] for wave in part["waves"]] for part in sections]
        self.periods = [len(waves[0]) for waves in self.waves]
        self.known: dict[tuple[tuple[int, int, int], ...], _Group] = {}
        self.group_terms: list[str] = []

    def hints(self, state: int) -> tuple[str, int]:
        """The term for the state's groups with its lead in each, and a step at which all of them are least."""
        is_moving = [any(self.waves[n][part["wave"][state]]) for n, part in enumerate(self.sections)]
        split = checker.coprime_groups({n: period for n, period in enumerate(self.periods) if is_moving[n]})
        split += [[n] for n, moves in enumerate(is_moving) if not moves]
        used, step, period = [], 0, 1
        for members in split:
            group, lead = self._group(members, state)
            used.append(f"({natural(group.position)}, ({lead})%Z)")
            if is_moving[members[0]]:  # the Chinese remainder theorem
                step += period * ((group.step - lead - step) * pow(period, -1, group.period) % group.period)
                period *= group.period
        return f"[{'; '.join(used)}]", step

    def _group(self, members: list[int], state: int) -> tuple[_Group, int]:
        origin = self.sections[members[0]]["shift"]
        places = [(n, self.sections[n]["wave"][state], self.sections[n]["shift"][state]) for n in members]
        key = tuple((n, wave, (shift - origin[state]) % self.periods[n]) for n, wave, shift in places)
        if key not in self.known:
            period = lcm(*(self.periods[n] for n in members))
            least, step = min(
                (sum(self.waves[n][wave][(shift + k) % self.periods[n]] for n, wave, shift in places), k)
                for k in range(period)
            )
            self.known[key] = _Group(len(self.known), state, period, step)
            listed = "; ".join(map(natural, members))
            self.group_terms.append(f"Build_wave_group {natural(state)} [{listed}] {period} {number(str(least))}")
        return self.known[key], origin[state] - origin[self.known[key].sample]


def _integers(writer: Writer, label: str, entries: Iterable[int]) -> str:
    return writer.table(label, "Z", [f"{entry:#x}%Z" for entry in entries], "0%Z")


def _oscillation_term(writer: Writer, chain: str, section: Claims, is_exact: list[bool]) -> str:
    """The guess for an exact state's peer is the first such state with the same wave."""
    first: dict[int, int] = {}
    peers = [first.setdefault(wave, i) if is_exact[i] else i for i, wave in enumerate(section["wave"])]
    waves = writer.table("waves", "nat -> Q", [writer.costs("wave", wave) for wave in section["waves"]], "(fun _ => 0)")
    fields = [
        str(len(section["waves"][0])),
        f"(fun wave step => {waves} wave (Z.to_nat step))",
        writer.naturals("wave_of", section["wave"]),
        _integers(writer, "shift", section["shift"]),
        writer.naturals("peer", peers),
    ]
    return f"with_true_peers {chain} (Build_oscillation {' '.join(fields)})"


def oscillations_term(writer: Writer, chain: str, claim: Claims) -> str:
    """The claim's oscillations. `chain` holds the terms for the model and the policy."""
    is_exact = [gain is not None for gain in claim["gains"]]
    parts = [_oscillation_term(writer, chain, section, is_exact) for section in claim["oscillations"]]
    sums = _LeastSums(writer, claim["oscillations"])
    hints = [("[]", 0) if text.endswith("inf") else sums.hints(state) for state, text in enumerate(claim["values"])]
    fields = [
        natural(len(parts)),
        writer.table("oscillation", "oscillation", parts, "no_oscillation"),
        natural(len(sums.group_terms)),
        writer.table("group", "wave_group", sums.group_terms, "no_group"),
        writer.table("groups_of", "list (nat * Z)", [used for used, _ in hints], "[]"),
        _integers(writer, "lowest_step", (step for _, step in hints)),
    ]
    return writer.define("oscillations", f"Build_oscillations {' '.join(fields)}")
