"""Accept or reject an exactssp certificate, with nothing but the standard library.

    python -I -S checker.py certificate.json

Exit status: 0 accepted, 1 rejected, 2 unreadable or malformed. docs/certificates.md specifies the format
and proves each rule sound under the name that it has here. Nothing is searched for or solved.

A *class* is a recurrent class, other than a goal, of a stationary deterministic policy, and its *gain* is
its average cost per step. The *slack* of a pair (i, u) under h is g(i,u) + Σ_j p_ij(u) h(j) − h(i).
"""

import json
import re
import sys
from collections.abc import Iterable, Sequence
from fractions import Fraction
from functools import cache
from itertools import accumulate, chain, compress, islice, pairwise, repeat
from math import inf, lcm
from operator import add, ge, sub
from typing import Any

FORMAT, VERSION = "exactssp-certificate", 1
MAX_BYTES, MAX_DIGITS = 2**31 - 1, 2_000_000
NUMBER = re.compile(r"(-?)([0-9]+)(?:/([1-9][0-9]*))?")
VALUE_KEYS = ("given", "values", "policy", "rank", "classes", "descent")
Ratio = tuple[int, int]  # a numerator and a positive denominator, not necessarily coprime
ZERO, ONE = (0, 1), (1, 1)


class Rejection(Exception):
    """The certificate breaks `rule`. If that is "format", it is not a certificate at all."""

    def __init__(self, rule: str, reason: str) -> None:
        super().__init__(rule, reason)
        self.rule, self.reason = rule, reason


def require(condition: object, rule: str, reason: str) -> None:
    if not condition:
        raise Rejection(rule, reason)


def parse(data: bytes) -> Any:
    def without_repeats(members: list[tuple[str, Any]]) -> dict[str, Any]:
        require(len(dict(members)) == len(members), "format", "a JSON object repeats a key")
        return dict(members)

    require(len(data) <= MAX_BYTES, "format", f"the file is larger than the limit of {MAX_BYTES:,} bytes")
    try:
        return json.loads(data, object_pairs_hook=without_repeats)
    except (ValueError, RecursionError) as error:
        raise Rejection("format", f"not JSON, or cut off: {error}") from None


def fields(section: Any, *keys: str) -> list[Any]:
    require(type(section) is dict and set(section) == set(keys), "format", f"expected just the keys {keys}")
    return [section[key] for key in keys]


def array(items: Any, what: str, length: int | None, *types: type) -> list[Any]:
    fits = type(items) is list and length in (None, len(items)) and set(map(type, items)) <= set(types)
    require(fits, "format", f"{what} is not a list of the right type and length")
    return items  # type: ignore[no-any-return]


def naturals(items: Any, what: str, length: int | None, below: int = 2**31) -> list[int]:
    array(items, what, length, int)
    require(not items or (min(items) >= 0 and max(items) < below), "format", f"{what} is out of range")
    return items  # type: ignore[no-any-return]


def integer(digits: str) -> int:
    """`int`, by halves, which is faster for long numbers and not subject to Python's limit on digits."""
    if len(digits) <= 600:
        return int(digits)
    half = len(digits) // 2
    return integer(digits[:-half]) * int(10**half) + integer(digits[-half:])


def total(terms: Iterable[Ratio]) -> Ratio:
    top, bottom = 0, 1
    for numerator, denominator in terms:
        if denominator != bottom:
            common = lcm(bottom, denominator)
            top, numerator, bottom = top * (common // bottom), numerator * (common // denominator), common
        top += numerator
    return top, bottom


class Model:
    """The certificate's model. Pairs are numbered in order; costs are negated if it maximizes."""

    def __init__(self, section: Any) -> None:
        maximize, states, action_counts, actions, outcome_counts, successors, probabilities, costs = fields(
            section, "maximize", "states", "action_counts", "actions", "outcome_counts", "successors",
            "probabilities", "costs",
        )
        require(type(maximize) is bool, "format", "maximize is not true or false")
        self.sign, self.integer = -1 if maximize else 1, cache(integer)
        self.states, self.size = array(states, "states", None, str, int), len(states)
        self.counts = naturals(action_counts, "action_counts", self.size)
        self.first = list(accumulate(self.counts, initial=0))
        self.actions = array(actions, "actions", self.first[-1], str, int)
        ends = list(accumulate(naturals(outcome_counts, "outcome_counts", len(actions)), initial=0))
        targets = tuple(naturals(successors, "successors", ends[-1], self.size))
        chances = tuple(array(probabilities, "probabilities", ends[-1], str))
        prices = tuple(array(costs, "costs", ends[-1], str))
        self.owner = list(chain.from_iterable(map(repeat, range(self.size), self.counts)))
        self.next = [targets[low:high] for low, high in pairwise(ends)]
        kinds: dict[tuple[tuple[str, ...], tuple[str, ...]], int] = {}  # pairs with the same numbers
        self.kind = [kinds.setdefault((chances[a:b], prices[a:b]), len(kinds)) for a, b in pairwise(ends)]
        self.laws = [self._law(kind, *texts) for texts, kind in kinds.items()]
        distinct = len(set(states if set(map(type, states)) == {int} else map(str, states))) == self.size
        choosing = ((low, high) for low, high in pairwise(self.first) if high - low > 1)
        distinct &= all(len(set(map(str, actions[low:high]))) == high - low for low, high in choosing)
        require(distinct, "model-names", "two states, or two actions of a state, have one name")

    def _law(self, kind: int, chances: Sequence[str], prices: Sequence[str]) -> tuple[list[Ratio], Ratio]:
        """The probabilities and the expected cost of one kind of pair."""
        law = list(map(self.ratio, chances))
        top, bottom = total(law)
        if top != bottom or min(law, default=(0,))[0] <= 0:
            self.refuse("model-law", [self.kind.index(kind)], "the probabilities are not positive with sum 1")
        terms = zip(law, map(self.ratio, prices), strict=True)
        return law, total((self.sign * p * c, q * d) for (p, q), (c, d) in terms)

    def ratio(self, text: Any) -> Ratio:
        match = NUMBER.fullmatch(text) if type(text) is str and len(text) <= MAX_DIGITS else None
        if match is None:
            raise Rejection("format", f"{text!r:.40} is not a fraction of at most {MAX_DIGITS:,} characters")
        return integer(match[2]) * (-1 if match[1] else 1), self.integer(match[3] or "1")

    def refuse(self, rule: str, pairs: Iterable[int], reason: str) -> None:
        """Reject if there is any pair in `pairs`."""
        for pair in pairs:
            state, action = self.states[self.owner[pair]], self.actions[pair]
            require(False, rule, f"state {state!r:.60}, action {action!r:.60}: {reason}")

    def pairs_of(self, states: Iterable[int]) -> Iterable[int]:
        return (pair for state in states for pair in range(self.first[state], self.first[state + 1]))

    def chosen(self, states: Sequence[int], actions: Any) -> list[int]:
        """The pairs that `actions` picks at `states`. A goal has the entry 0 and no pair."""
        counts = [self.counts[state] for state in states]
        naturals(actions, "actions", len(states))
        require(not any(compress(map(ge, actions, counts), actions)), "format", "an action is out of range")
        return list(compress(map(add, map(self.first.__getitem__, states), actions), counts))

    def state_set(self, states: Any) -> set[int]:
        members = set(naturals(states, "a set of states", None, self.size))
        require(len(members) == len(states), "format", "a set of states has repeats")
        require(members and all(self.counts[state] for state in members), "no-goal", "a set is empty or holds a goal")
        return members

    def not_lowering(self, pairs: Iterable[int], rank: Any) -> list[int]:
        """Those of `pairs` that have no successor of lower rank than their own state."""
        naturals(rank, "a rank", self.size)
        stuck, owner, successors = [], self.owner, self.next
        for pair in pairs:
            own = rank[owner[pair]]
            for state in successors[pair]:
                if rank[state] < own:
                    break
            else:
                stuck.append(pair)
        return stuck

    def require_lowering(self, rule: str, pairs: Iterable[int], rank: Any) -> None:
        self.refuse(rule, self.not_lowering(pairs, rank), "it cannot lower the rank")

    def rank_within(self, states: set[int], rank: Any) -> list[int]:
        """`rank`, with every state outside `states` put on top."""
        return [r if state in states else 2**31 - 1 for state, r in enumerate(naturals(rank, "a rank", self.size))]

    def stranded(self, states: Iterable[int], pairs: Iterable[int], rank: Any) -> Iterable[int]:
        """A pair of each of `states` at which none of `pairs` can lower the rank."""
        candidates = list(pairs)
        lowering = {self.owner[pair] for pair in set(candidates).difference(self.not_lowering(candidates, rank))}
        return (self.first[state] for state in states if state not in lowering)

    def slacks(self, pairs: Sequence[int], potential: Any, discount: Ratio = ONE, delta: Ratio = ZERO) -> list[int]:
        """The sign of each pair's slack, at its worst under `delta`. Equal expressions are computed once."""
        texts = {text: number for number, text in enumerate(set(array(potential, "values", self.size, str)))}
        heights = [(self.sign * top, bottom) for top, bottom in map(self.ratio, texts)]
        height_of = list(map(texts.__getitem__, potential)).__getitem__
        (a, b), (d, e), by_height = discount, delta, cache(lambda k: Fraction(*heights[k]))

        @cache
        def sign(kind: int, here: int, distinct: tuple[int, ...], *ahead: int) -> int:
            law, cost = self.laws[kind]
            terms = [(a * p * heights[k][0], b * q * heights[k][1]) for (p, q), k in zip(law, ahead, strict=True)]
            for place, k in enumerate(sorted(distinct, key=by_height)):  # the cheaper half gains delta
                side = len(distinct) - 1 - 2 * place
                terms.append((((side > 0) - (side < 0)) * d * heights[k][0], e * heights[k][1]))
            top = total([*terms, (-heights[here][0], heights[here][1]), cost, (-d, e)])[0]
            return (top > 0) - (top < 0)

        kind, owner, ahead = self.kind, self.owner, self.next
        moved = (tuple(map(height_of, set(ahead[pair]))) for pair in pairs) if d else repeat(())
        return [sign(kind[k], height_of(owner[k]), next(moved), *map(height_of, ahead[k])) for k in pairs]


def check_closed(model: Model, rule: str, states: set[int], pairs: Iterable[int]) -> None:
    model.refuse(rule, (pair for pair in pairs if not states.issuperset(model.next[pair])), "it leaves its set")


def check_trap(model: Model, states: Any) -> list[int]:
    """No action leaves these states. Returns their pairs."""
    members, pairs = model.state_set(states), list(model.pairs_of(states))
    check_closed(model, "trap-closed", members, pairs)
    return pairs


def check_loop(model: Model, states: Any, actions: Any) -> list[int]:
    """These actions never leave these states. Returns the pairs."""
    members, pairs = model.state_set(states), model.chosen(states, actions)
    check_closed(model, "loop-closed", members, pairs)
    return pairs


def check_class(model: Model, section: Any) -> tuple[list[int], int]:
    """This is a class with this invariant distribution and gain. Returns its states and its gain's numerator."""
    states, actions, shares, gain = fields(section, "states", "actions", "distribution", "gain")
    pairs = check_loop(model, states, actions)
    place = {state: number for number, state in enumerate(states)}
    unlinked = (pair for pair in pairs[1:] if min(map(place.__getitem__, model.next[pair])) >= place[model.owner[pair]])
    model.refuse("class-connected", unlinked, "it has no successor earlier in its class")
    top, bottom = model.ratio(gain)
    if shares is None:
        odd = (pair for pair in pairs if total([model.laws[model.kind[pair]][1], (-model.sign * top, bottom)])[0])
        model.refuse("class-uniform", odd, "it costs something else than the gain")
        return states, model.sign * top
    share = list(map(model.ratio, array(shares, "distribution", len(states), str)))
    require(min(share)[0] > 0 and sub(*total(share)) == 0, "class-distribution", "shares are not positive with sum 1")
    balance, costs = [[(-a, b)] for a, b in share], []
    for (a, b), pair in zip(share, pairs, strict=True):
        law, (cost, scale) = model.laws[model.kind[pair]]
        costs.append((a * cost, b * scale))
        for (p, q), state in zip(law, model.next[pair], strict=True):
            balance[place[state]].append((a * p, b * q))
    unbalanced = (pair for pair, flows in zip(pairs, balance, strict=True) if total(flows)[0])
    model.refuse("class-invariant", unbalanced, "its share differs from what flows in")
    require(total([*costs, (-model.sign * top, bottom)])[0] == 0, "class-gain", "a class has another gain than stated")
    return states, model.sign * top


def inner_pairs(model: Model, pairs: Iterable[int], level: Any) -> list[int]:
    """Those of `pairs` that can be part of a class: the others have a successor on a lower level."""
    inner = model.not_lowering(pairs, level)
    rising = (pair for pair in inner if max(map(level.__getitem__, model.next[pair])) > level[model.owner[pair]])
    model.refuse("level", rising, "it can rise a level but cannot fall")
    return inner


def verdict_of(claim: Any) -> bool:
    require(type(claim) is dict and type(claim.get("verdict")) is bool, "format", "a claim has no verdict")
    return bool(claim["verdict"])


def check_all_proper(model: Model, claim: Any) -> bool:
    if not verdict_of(claim):
        check_loop(model, *fields(claim, "verdict", "states", "actions")[1:])
        return False
    model.require_lowering("all-proper-rank", range(len(model.next)), fields(claim, "verdict", "rank")[1])
    return True


def check_proper_exists(model: Model, claim: Any) -> bool:
    if not verdict_of(claim):
        check_trap(model, fields(claim, "verdict", "trap")[1])
        return False
    _, policy, rank = fields(claim, "verdict", "policy", "rank")
    model.require_lowering("proper-rank", model.chosen(range(model.size), policy), rank)
    return True


def check_divergence(model: Model, claim: Any) -> bool:
    if verdict_of(claim):
        _, trap, level, potential, rank = fields(claim, "verdict", "trap", "level", "potential", "rank")
        inner = inner_pairs(model, range(len(model.next)) if trap is None else check_trap(model, trap), level)
        signs = model.slacks(inner, potential)
        model.refuse("potential-slack", compress(inner, (sign < 0 for sign in signs)), "its slack is negative")
        tight = compress(inner, (sign == 0 for sign in signs))
        model.refuse("potential-rank", model.not_lowering(tight, rank), "its slack is 0 and it cannot lower the rank")
        return True
    _, sections, rank = fields(claim, "verdict", "classes", "rank")
    classes = [check_class(model, section) for section in array(sections, "classes", None, dict)]
    require(classes and all(gain <= 0 for _, gain in classes), "cheap-gain", "no class is given, or one is costly")
    recurrent = model.state_set([state for states, _ in classes for state in states])
    others = [state for state in range(model.size) if model.counts[state] and state not in recurrent]
    model.refuse("cheap-rank", model.stranded(others, model.pairs_of(others), rank), "no action here lowers the rank")
    return False


def check_values(model: Model, claim: Any) -> dict[str, Any]:
    given, values, policy, rank, lures, descent = fields(claim, *VALUE_KEYS)
    require(type(given) is bool, "format", "given is not true or false")
    array(values, "values", model.size, str)
    ends = ("inf", "-inf")[:: model.sign]
    doomed, unbounded = ({state for state, text in enumerate(values) if text == end} for end in ends)
    infinite, owner, ahead = doomed | unbounded, model.owner, model.next
    taken = model.chosen(range(model.size), policy)
    safe = taken if given else list(range(len(owner)))
    if doomed:
        stuck = model.not_lowering((pair for pair in safe if owner[pair] in doomed), model.rank_within(doomed, rank))
        escaping = (pair for pair in stuck if any(s not in doomed or rank[s] > rank[owner[pair]] for s in ahead[pair]))
        model.refuse("doomed", escaping, "it neither stays on its rank nor can fall to a lower one")
        taken = [pair for pair in taken if owner[pair] not in doomed]
        model.refuse("policy-safe", (pair for pair in taken if not doomed.isdisjoint(ahead[pair])), "it may never end")
        safe = [pair for pair in safe if owner[pair] not in doomed and doomed.isdisjoint(ahead[pair])]
    model.require_lowering("policy-rank", taken, rank)
    classes = [check_class(model, section) for section in array(lures, "classes", None, dict)]
    recurrent = {state for states, _ in classes for state in states}
    sound = all(gain < 0 for _, gain in classes) and recurrent <= unbounded and not (given and classes)
    require(sound, "unbounded-gain", "a class does not have negative gain or is not open to unbounded states")
    if unbounded or descent is not None:
        inside = (pair for pair in safe if owner[pair] in unbounded)
        stranded = model.stranded(unbounded - recurrent, inside, model.rank_within(unbounded, descent))
        model.refuse("unbounded-rank", stranded, "no action here nears a class")
        safe, taken = ([pair for pair in pairs if owner[pair] not in unbounded] for pairs in (safe, taken))
        model.refuse("bounded", (pair for pair in safe if not unbounded.isdisjoint(ahead[pair])), "it is unbounded")
    finite = ["0" if s in infinite else text for s, text in enumerate(values)] if infinite else values
    check_bellman(model, values, safe, taken, model.slacks(safe, finite))
    return {"values": "policy" if given else "optimal", "infinite_values": len(infinite)}


def check_bellman(model: Model, values: list[str], pairs: list[int], taken: list[int], signs: list[int]) -> None:
    at_goals = {text for text, count in zip(values, model.counts, strict=True) if not count}
    require(not any("inf" in text or model.ratio(text)[0] for text in at_goals), "goal-value", "a goal's is not 0")
    model.refuse("bellman-slack", compress(pairs, (sign < 0 for sign in signs)), "it is better than the stated value")
    loose = set(compress(pairs, signs))
    model.refuse("policy-slack", filter(loose.__contains__, taken), "it does not attain the stated value")


def check_discounted(model: Model, claim: Any) -> dict[str, Any]:
    discount, given, values, policy = fields(claim, "discount", "given", "values", "policy")
    require(type(given) is bool, "format", "given is not true or false")
    require(0 < model.ratio(discount)[0] < model.ratio(discount)[1], "discount", "it is not between 0 and 1")
    taken = model.chosen(range(model.size), policy)
    pairs = taken if given else list(range(len(model.next)))
    check_bellman(model, values, pairs, taken, model.slacks(pairs, values, model.ratio(discount)))
    return {"discounted": "policy" if given else "optimal", "discount": discount}


def check_margin(model: Model, claim: Any) -> dict[str, Any]:
    *texts, level, potential, limit = fields(claim, "delta0", "lower", "upper", "level", "potential", "limit")
    delta0, lower, upper = (inf if text == "inf" else Fraction(*model.ratio(text)) for text in texts)
    masses: set[Ratio] = set()
    for kind, row in zip(model.kind, model.next, strict=True):
        mass: dict[int, Ratio] = {}
        for state, chance in zip((s if model.counts[s] else -1 for s in row), model.laws[kind][0], strict=True):
            mass[state] = total([mass[state], chance]) if state in mass else chance
        masses.update(mass.values())
    least = min((Fraction(top, bottom) for top, bottom in masses if top < bottom), default=inf)
    require(delta0 == least, "margin-delta0", "delta0 is not the least probability of a branch")
    require(0 < lower <= upper <= delta0 and (limit or upper == delta0), "margin-order", "the bounds are out of order")
    if inner := inner_pairs(model, range(len(model.next)), level):
        signs = model.slacks(inner, potential, delta=model.ratio(texts[1]))
        model.refuse("margin-lower", compress(inner, (sign < 0 for sign in signs)), "its worst slack is negative")
    if limit is not None:
        states, actions, witness = fields(limit, "states", "actions", "potential")
        pairs = check_loop(model, states, actions)
        signs = model.slacks(pairs, witness, delta=model.ratio(texts[2]))
        model.refuse("margin-upper", compress(pairs, (sign > 0 for sign in signs)), "its worst slack is positive")
    return {"margin": dict(zip(("delta0", "lower", "upper"), texts, strict=True))}


def check(certificate: Any) -> dict[str, Any]:
    """What `certificate` proves about the model in it. Raises `Rejection` if it proves nothing."""
    require(type(certificate) is dict and certificate.get("format") == FORMAT, "format", "not an exactssp certificate")
    version = certificate.get("version")
    require(type(version) is int and version == VERSION, "format", f"version {version!r:.20} is not known here")
    _, _, _, section, claims = fields(certificate, "format", "version", "source", "model", "claims")
    known = [*VERDICTS, *NUMBERS]
    require(type(claims) is dict and claims and set(claims) <= set(known), "format", f"claims are not among {known}")
    model = Model(section)
    proved: dict[str, Any] = {"states": model.size, "pairs": len(model.next), "maximize": model.sign < 0}
    proved |= {name: rule(model, claims[name]) for name, rule in VERDICTS.items() if name in claims}
    if proved.get("all_policies_proper"):
        proved |= {"proper_policy_exists": True, "improper_policies_diverge": True}
    if "proper_policy_exists" in proved and "improper_policies_diverge" in proved:
        proved["holds"] = proved["proper_policy_exists"] and proved["improper_policies_diverge"]
    for name in filter(claims.__contains__, NUMBERS):
        proved |= NUMBERS[name](model, claims[name])
    require("margin" not in claims or proved.get("holds"), "margin-assumption", "Assumption 1.1 is not proved")
    return proved


VERDICTS = {
    "all_policies_proper": check_all_proper,
    "proper_policy_exists": check_proper_exists,
    "improper_policies_diverge": check_divergence,
}
NUMBERS = {"values": check_values, "discounted": check_discounted, "margin": check_margin}
WORDS: dict[tuple[str, object], str] = {
    ("holds", True): "Assumption 1.1 holds",
    ("holds", False): "Assumption 1.1 fails",
    ("proper_policy_exists", True): "(i) a proper policy exists",
    ("proper_policy_exists", False): "(i) no policy is proper",
    ("improper_policies_diverge", True): "(ii) every improper policy is infinitely bad from some state",
    ("improper_policies_diverge", False): "(ii) some improper policy is not infinitely bad from any state",
    ("all_policies_proper", True): "every policy is proper",
    ("all_policies_proper", False): "some policy is improper",
    ("values", "optimal"): "the values are the best among policies that end, and the policy attains the finite ones",
    ("values", "policy"): "the values are those of the stated policy, counted as infinitely bad where it may never end",
    ("discounted", "optimal"): "the values are the best at discount {discount}, and the policy attains them",
    ("discounted", "policy"): "the values are those of the stated policy at discount {discount}",
}


def describe(proved: dict[str, Any]) -> str:
    """The result of `check`, in words."""
    facts = [words.format(**proved) for (name, outcome), words in WORDS.items() if proved.get(name) == outcome]
    if "margin" in proved:
        facts.append("delta0 is {delta0}, and the margin lies in [{lower}, {upper}]".format(**proved["margin"]))
    aim = "maximizes reward" if proved["maximize"] else "minimizes cost"
    size = f"{proved['states']:,} states, {proved['pairs']:,} pairs"
    return f"For the model in the certificate ({size}, {aim}): {'; '.join(facts)}."


def main(arguments: list[str]) -> int:
    try:
        require(len(arguments) == 1, "format", "usage: python checker.py CERTIFICATE")
        with open(arguments[0], "rb") as file:
            data = b"".join(islice(iter(lambda: file.read(2**20), b""), MAX_BYTES // 2**20 + 1))
        print("accepted:", describe(check(parse(data))))
    except OSError as error:
        print("unreadable:", error, file=sys.stderr)
        return 2
    except Rejection as error:
        print(f"rejected by rule {error.rule}: {error.reason}", file=sys.stderr)
        return 2 if error.rule == "format" else 1
    return 0


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
