"""What every exporter writes with: a certificate's numbers as terms of Coq, and theorems about them."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import islice
from typing import Any, NamedTuple

from gmpy2 import mpq

from exactssp.certificates import coq
from exactssp.certificates.document import Certificate, Claims
from exactssp.core.errors import BudgetError

MOST_STATES, MOST_OUTCOMES = 10_000, 100_000
_CHUNK = 100
"""Coq's parser runs out of stack on long lists."""


class Theorem(NamedTuple):
    """A statement that follows from the lemma `check`_sound, once check_`check` accepts the same arguments."""

    name: str
    words: str
    statement: str
    check: str
    arguments: str

    def text(self) -> str:
        proof = f"apply ({self.check}_sound {self.arguments}). vm_cast_no_check (eq_refl true)."  # Qed computes
        return f"(* It says that {self.words}. *)\nTheorem {self.name} : {self.statement}.\nProof. {proof} Qed.\n"


@dataclass
class Script:
    """The part of a Coq file that follows the library: sentences and theorems, in their order."""

    files: list[str] = field(default_factory=list)
    parts: list[str | Theorem] = field(default_factory=list)

    @property
    def theorems(self) -> list[Theorem]:
        return [part for part in self.parts if isinstance(part, Theorem)]

    def text(self) -> str:
        """The whole file."""
        parts = (part.text() if isinstance(part, Theorem) else part for part in self.parts)
        return "".join([coq.library(self.files), *parts, coq.ask_for_axioms([part.name for part in self.theorems])])


def boolean(truth: bool) -> str:
    return "true" if truth else "false"


def natural(number: int) -> str:
    return f"(N.to_nat {number})"


def number(text: str, sign: int = 1) -> str:
    fraction = sign * mpq(text)
    if fraction.numerator.bit_length() + fraction.denominator.bit_length() < 256:
        return f"({fraction.numerator} # {fraction.denominator})"
    return f"({fraction.numerator:#x} # {fraction.denominator:#x})"  # which Coq reads far faster


def bounds(claim: Claims) -> tuple[Any, Any]:
    """The keys lower and upper of a claim. A null upper is the same as lower."""
    return claim["lower"], claim["lower"] if claim["upper"] is None else claim["upper"]


class Writer:
    """Adds a certificate to a script. Most methods define something, and return its name.

    `model` is the term for the model that claims are about. A claim that changes the model for the others sets it.
    """

    def __init__(self, certificate: Certificate, script: Script) -> None:
        section = certificate["model"]
        self.script, self.claims = script, certificate["claims"]
        self.size, self.sign = len(section["states"]), -1 if section["maximize"] else 1
        if self.size > MOST_STATES or len(section["costs"]) > MOST_OUTCOMES:
            raise BudgetError(f"Coq is given at most {MOST_STATES:,} states and {MOST_OUTCOMES:,} outcomes")
        self.use("Rules")
        if self.sign < 0:
            script.parts.append("(* The model maximizes, so its rewards and values are negated. *)\n")
        rows = self.table("rows", "list action", list(self._rows(certificate)), "[]")
        self.model = self.define("model", f"{{| size := {natural(self.size)}; listed := {rows} |}}")

    def _rows(self, certificate: Certificate) -> Iterator[str]:
        section = certificate["model"]
        outcomes = zip(section["successors"], section["probabilities"], section["costs"], strict=True)
        texts = (f"to {natural(j)} {number(p)} {self.cost(g)}" for j, p, g in outcomes)
        counts = iter(section["outcome_counts"])
        for action_count in section["action_counts"]:
            actions = (f"[{'; '.join(islice(texts, count))}]" for count in islice(counts, action_count))
            yield f"\n   [{'; '.join(actions)}]"

    def use(self, file: str) -> None:
        """Import a file of the development, and all that it requires."""
        if missing := [name for name in coq.with_requirements([file]) if name not in self.script.files]:
            self.script.files += missing
            self.script.parts.append(f"\nImport {' '.join(missing)}.\n")

    def define(self, label: str, term: str) -> str:
        name = f"{label}_{len(self.script.parts)}"
        self.script.parts.append(f"Definition {name} := {term}.\n")
        return name

    def prove(self, words: str, statement: str, check: str, *arguments: str) -> None:
        """Add a `Theorem`."""
        name = f"{check}_{len(self.script.parts)}"
        self.script.parts.append(Theorem(name, words, statement, check, " ".join(arguments)))

    def listed(self, label: str, kind: str, entries: Sequence[str]) -> str:
        """A list of terms whose type is `kind`."""
        chunks = [
            f"([{'; '.join(entries[k : k + _CHUNK])}] : list ({kind}))" for k in range(0, len(entries) or 1, _CHUNK)
        ]
        if len(chunks) == 1:
            return self.define(label, chunks[0])
        return self.define(label, f"concat [{'; '.join(self.define(label, chunk) for chunk in chunks)}]")

    def table(self, label: str, kind: str, entries: Sequence[str], otherwise: str) -> str:
        """A function from positions to these terms."""
        return self.define(label, f"fun i => nth i {self.listed(label, kind, entries)} {otherwise}")

    def naturals(self, label: str, entries: Iterable[int]) -> str:
        return self.table(label, "nat", list(map(natural, entries)), "O")

    def rank(self, label: str, entries: Sequence[int]) -> str:
        """Coq counts in unary, so this keeps only the order of the ranks, and which of them are 0."""
        position = {rank: place for place, rank in enumerate(sorted({0, *entries}))}
        return self.naturals(label, (position[rank] for rank in entries))

    def truths(self, label: str, entries: Iterable[bool]) -> str:
        return self.table(label, "bool", list(map(boolean, entries)), "false")

    def members(self, label: str, states: Iterable[int]) -> str:
        """The test of membership in a set of states."""
        return self.truths(label, map(set(states).__contains__, range(self.size)))

    def some_member(self, states: Sequence[int]) -> str:
        """An empty set gets a member that is out of range, which the rule no-goal rejects."""
        return natural(states[0] if states else self.size)

    def choices(self, states: Sequence[int], actions: Sequence[int]) -> str:
        """The policy that takes these actions at these states, and the first action elsewhere."""
        chosen = dict(zip(states, actions, strict=True))
        return self.naturals("policy", (chosen.get(state, 0) for state in range(self.size)))

    def numbers(self, label: str, texts: Iterable[str]) -> str:
        return self.table(label, "Q", list(map(number, texts)), "0")

    def cost(self, text: str) -> str:
        """The term for a number in the user's sign, as a cost."""
        return number(text, self.sign)

    def costs(self, label: str, texts: Iterable[str]) -> str:
        """Infinite ones become 0."""
        return self.table(label, "Q", [self.cost("0" if text.endswith("inf") else text) for text in texts], "0")

    def sides(self, claim: Claims) -> tuple[Any, Any]:
        """A claim's `bounds`, with the cheaper one first."""
        lower, upper = bounds(claim)
        return (lower, upper) if self.sign > 0 else (upper, lower)

    def infinite(self, label: str, texts: Iterable[str], sign: int) -> str:
        """The test of whether a cost is +∞ (for the sign 1) or −∞ (for -1)."""
        return self.truths(label, (text == ("inf" if sign == self.sign else "-inf") for text in texts))
