"""Accept or reject an exactssp certificate, with nothing but the standard library.

    python -I -S checker.py certificate.json

Exit status: 0 accepted, 1 rejected, 2 unreadable, malformed or unable to print, 3 out of memory, 4 a fault in this
program. docs/certificates.md specifies the format and proves each rule sound, under the name that it has here and in
the same order. Nothing is searched for or solved.

A *pair* is a state with one of its actions. A *class* is a recurrent class, other than a goal, of a stationary
deterministic policy, and its *gain* is its average cost per step. The *slack* of a pair (i, u) under a potential h is
g(i,u) + Σ_j p_ij(u) h(j) − h(i). A pair *lowers* a rank if one of its successors has a lower rank than its state.

To add a claim, write a function from the model and the claim to the facts that it proves, list it in `CLAIMS`, and
give those facts their words in `WORDS`.
"""

import copy
import json
import operator
import re
import sys
import traceback
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from decimal import MAX_EMAX, MIN_EMIN, Context, Decimal
from fractions import Fraction
from functools import cache
from itertools import accumulate, chain, compress, pairwise, repeat
from math import gcd, inf, lcm
from typing import Any, NamedTuple, TypeAlias

FORMAT = "exactssp-certificate"
VERSION = 2
"""The newest version. All earlier ones are read too."""
MAX_BYTES = 2**31 - 1
MAX_DIGITS = 2_000_000
MAX_NATURAL = 2**31 - 1
MAX_PERIOD = 1_000_000
MAX_WORK = 10**10
NUMBER = re.compile(r"(-?)([0-9]+)(?:/([1-9][0-9]*))?")

Json: TypeAlias = Any
"""A part of the certificate whose shape has not been checked yet."""
Facts: TypeAlias = dict[str, Any]
"""What has been proved, by name."""
Ratio: TypeAlias = tuple[int, int]
"""A numerator and a positive denominator. Unlike a `Fraction` it is never reduced, which long numbers make slow."""
ZERO, ONE = (0, 1), (1, 1)


class Rejection(Exception):
    """The certificate breaks `rule`. If that is "format", it is not a certificate at all."""

    def __init__(self, rule: str, reason: str) -> None:
        super().__init__(rule, reason)
        self.rule, self.reason = rule, reason


def require(condition: object, rule: str, reason: str) -> None:
    """Every rule is enforced here."""
    if not condition:
        raise Rejection(rule, reason)


# Reading JSON


def parse(data: bytes) -> Json:
    """The content of a certificate file."""

    def without_repeats(members: list[tuple[str, Json]]) -> dict[str, Json]:
        require(len(dict(members)) == len(members), "format", "a JSON object repeats a key")
        return dict(members)

    require(len(data) <= MAX_BYTES, "format", f"the file is larger than the limit of {MAX_BYTES:,} bytes")
    try:
        return json.loads(data, object_pairs_hook=without_repeats)
    except (ValueError, RecursionError) as error:
        raise Rejection("format", f"not JSON, or cut off: {error}") from None


def shown(item: Json) -> str:
    """A name or number from the certificate, cut short for a message."""
    if type(item) is str:
        return repr(item[:60])
    if type(item) is int and abs(item) < 10**60:
        return str(item)
    return f"<{type(item).__name__}>"


def fields(section: Json, keys: str) -> list[Json]:
    """The members of an object that has just these keys, which are separated by spaces."""
    require(type(section) is dict and set(section) == set(keys.split()), "format", f"expected just the keys: {keys}")
    return [section[key] for key in keys.split()]


def boolean(item: Json, what: str) -> bool:
    require(type(item) is bool, "format", f"{what} is not true or false")
    return bool(item)


def array(items: Json, what: str, length: int | None, *types: type) -> list[Any]:
    """A list whose entries have one of `types`. If `length` is None, any length will do."""
    fits = type(items) is list and length in (None, len(items)) and set(map(type, items)) <= set(types)
    require(fits, "format", f"{what} is not a list of the right type and length")
    checked: list[Any] = items
    return checked


def naturals(items: Json, what: str, length: int | None, most: int = MAX_NATURAL) -> list[int]:
    """A list of integers from 0 to `most`."""
    numbers = array(items, what, length, int)
    require(not numbers or (min(numbers) >= 0 and max(numbers) <= most), "format", f"{what} is out of range")
    return numbers


def are_distinct_names(names: list[str | int]) -> bool:
    """Whether the names differ as text. Only where strings and integers mix must they be converted."""
    if len(set(map(type, names))) == 1:
        return len(set(names)) == len(names)
    try:
        return len(set(map(str, names))) == len(names)
    except ValueError:
        raise Rejection("format", "a name is an integer with too many digits") from None


# Arithmetic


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
            top *= common // bottom
            numerator *= common // denominator
            bottom = common
        top += numerator
    return top, bottom


def times(left: Ratio, right: Ratio) -> Ratio:
    return left[0] * right[0], left[1] * right[1]


def minus(number: Ratio) -> Ratio:
    return -number[0], number[1]


def sign_of(number: Ratio) -> int:
    if number[0] == 0:
        return 0
    return 1 if number[0] > 0 else -1


def sums_to(terms: Iterable[Ratio], expected: Ratio) -> bool:
    return sign_of(total([*terms, minus(expected)])) == 0


# Models, sets and classes


class Law(NamedTuple):
    """The numbers of a pair: the probability of each outcome, the expected cost, and the cost of each outcome."""

    probabilities: list[Ratio]
    cost: Ratio
    costs: list[Ratio]


class Model:
    """The certificate's model, with states and pairs numbered in order. Costs are negated if it maximizes.

    State i owns the pairs from `first_pair[i]` up to `first_pair[i + 1]`, and a goal owns none. Pair k belongs to
    `owner[k]`, leads to `successors[k]` and has the numbers `laws[law_number[k]]`, which many pairs may share.
    """

    def __init__(self, section: Json, version: int) -> None:
        self.version = version
        maximize, states, action_counts, actions, outcome_counts, successors, probabilities, costs = fields(
            section, "maximize states action_counts actions outcome_counts successors probabilities costs"
        )
        self.sign = -1 if boolean(maximize, "maximize") else 1
        self.denominator = cache(integer)  # long numbers often share theirs
        self.state_names = array(states, "states", None, str, int)
        self.size = len(states)
        self.action_counts = naturals(action_counts, "action_counts", self.size)
        self.first_pair = list(accumulate(self.action_counts, initial=0))
        self.action_names = array(actions, "actions", self.first_pair[-1], str, int)
        self.states, self.pairs = range(self.size), range(len(actions))
        self.owner = list(chain.from_iterable(map(repeat, self.states, self.action_counts)))

        ends = list(accumulate(naturals(outcome_counts, "outcome_counts", len(actions)), initial=0))
        successors = tuple(naturals(successors, "successors", ends[-1], self.size - 1))
        probabilities = tuple(array(probabilities, "probabilities", ends[-1], str))
        costs = tuple(array(costs, "costs", ends[-1], str))
        self.successors: list[tuple[int, ...]] = [successors[low:high] for low, high in pairwise(ends)]
        law_numbers: dict[tuple[tuple[str, ...], tuple[str, ...]], int] = {}
        self.law_number = [
            law_numbers.setdefault((probabilities[low:high], costs[low:high]), len(law_numbers))
            for low, high in pairwise(ends)
        ]
        self.laws = [self.read_law(*texts) for texts in law_numbers]

    def read_law(self, probability_texts: Sequence[str], cost_texts: Sequence[str]) -> Law:
        probabilities, costs = list(map(self.number, probability_texts)), list(map(self.cost, cost_texts))
        return Law(probabilities, total(map(times, probabilities, costs)), costs)

    def number(self, text: Json) -> Ratio:
        """A number as it is written."""
        match = NUMBER.fullmatch(text) if type(text) is str and len(text) <= MAX_DIGITS else None
        if match is None:
            raise Rejection("format", f"{shown(text)} is not a fraction of at most {MAX_DIGITS:,} characters")
        top = -integer(match[2]) if match[1] else integer(match[2])
        return top, self.denominator(match[3] or "1")

    def cost(self, text: Json) -> Ratio:
        """A number that is written in the user's sign, as a cost."""
        top, bottom = self.number(text)
        return self.sign * top, bottom

    def costs(self, texts: Json, what: str) -> list[Ratio]:
        """A cost for each state."""
        read = {text: self.cost(text) for text in set(array(texts, what, self.size, str))}
        return [read[text] for text in texts]

    def infinity(self, sign: int) -> str:
        """How a cost of +∞ (for the sign 1) or −∞ (for -1) is written."""
        return "inf" if sign == self.sign else "-inf"

    def law(self, pair: int) -> Law:
        return self.laws[self.law_number[pair]]

    def outcomes(self, pair: int) -> Iterable[tuple[Ratio, int]]:
        """The probability and the successor of each outcome."""
        return zip(self.law(pair).probabilities, self.successors[pair], strict=True)

    def is_goal(self, state: int) -> bool:
        return self.action_counts[state] == 0

    def pairs_of(self, states: Iterable[int]) -> list[int]:
        return [pair for state in states for pair in range(self.first_pair[state], self.first_pair[state + 1])]

    def chosen_pairs(self, states: Sequence[int], actions: Json) -> list[int]:
        """The pairs that `actions` picks at `states`. A goal has the entry 0 and no pair."""
        pairs, counts, first_pair = [], self.action_counts, self.first_pair
        for state, action in zip(states, naturals(actions, "actions", len(states)), strict=True):
            if action < counts[state]:
                pairs.append(first_pair[state] + action)
            else:
                require(action == 0, "format", "an action is out of range")
        return pairs

    def rank(self, rank: Json) -> list[int]:
        return naturals(rank, "a rank", self.size)

    def rank_within(self, states: set[int], rank: Json) -> list[int]:
        """`rank`, with every state outside `states` put on top, so that only a move to `states` can lower it."""
        return [height if state in states else MAX_NATURAL for state, height in enumerate(self.rank(rank))]

    def refuse(self, rule: str, offenders: Iterable[int], reason: str) -> None:
        """Reject the certificate if there is any pair among `offenders`."""
        for pair in offenders:
            state, action = self.state_names[self.owner[pair]], self.action_names[pair]
            require(False, rule, f"state {shown(state)}, action {shown(action)}: {reason}")


def check_model(model: Model) -> None:
    """Each pair has a probability distribution, and names mean one thing."""
    for number, (probabilities, *_) in enumerate(model.laws):
        if not sums_to(probabilities, ONE) or any(sign_of(probability) <= 0 for probability in probabilities):
            model.refuse("model-law", [model.law_number.index(number)], "the probabilities are not positive with sum 1")
    menus = {tuple(model.action_names[low:high]) for low, high in pairwise(model.first_pair) if high - low > 1}
    are_distinct = all(are_distinct_names(list(names)) for names in (model.state_names, *menus))
    require(are_distinct, "model-names", "two states, or two actions of a state, have one name")


def not_lowering(model: Model, pairs: Iterable[int], rank: list[int]) -> list[int]:
    """Those of `pairs` that do not lower the rank."""
    stuck, owner, successors = [], model.owner, model.successors
    for pair in pairs:
        own = rank[owner[pair]]
        for state in successors[pair]:
            if rank[state] < own:
                break
        else:
            stuck.append(pair)
    return stuck


def stranded(model: Model, states: Iterable[int], pairs: Sequence[int], rank: list[int]) -> list[int]:
    """The first pair of each of `states` at which none of `pairs` lowers the rank. No goal is among `states`."""
    lowering = set(pairs).difference(not_lowering(model, pairs, rank))
    served = {model.owner[pair] for pair in lowering}
    return [model.first_pair[state] for state in states if state not in served]


def leaving(model: Model, pairs: Iterable[int], states: set[int]) -> Iterable[int]:
    """Those of `pairs` that have a successor outside `states`."""
    return (pair for pair in pairs if not states.issuperset(model.successors[pair]))


def entering(model: Model, pairs: Iterable[int], states: set[int]) -> Iterable[int]:
    """Those of `pairs` that have a successor in `states`."""
    return (pair for pair in pairs if not states.isdisjoint(model.successors[pair]))


def slack_signs(model: Model, pairs: Sequence[int], potential: Json, discount: Ratio = ONE) -> list[int]:
    """The sign of each pair's slack. Large models repeat the same sum many times, so each is worked out once."""
    texts = array(potential, "values", model.size, str)
    places = {text: place for place, text in enumerate(set(texts))}
    heights = list(map(model.cost, places))
    place_of = [places[text] for text in texts].__getitem__
    discounted = [times(discount, height) for height in heights] if discount != ONE else heights

    @cache
    def slack_sign(law_number: int, here: int, *ahead: int) -> int:
        probabilities, cost, _ = model.laws[law_number]
        terms = [times(probability, discounted[place]) for probability, place in zip(probabilities, ahead, strict=True)]
        return sign_of(total([*terms, minus(heights[here]), cost]))

    law_number, owner, successors = model.law_number, model.owner, model.successors
    return [slack_sign(law_number[pair], place_of(owner[pair]), *map(place_of, successors[pair])) for pair in pairs]


def with_sign(sign: int, pairs: Iterable[int], signs: Iterable[int]) -> list[int]:
    """Those of `pairs` whose entry in `signs` is `sign`."""
    return [pair for pair, own in zip(pairs, signs, strict=True) if own == sign]


def check_state_set(model: Model, states: Json) -> set[int]:
    """These are some states, and none is a goal."""
    members = set(naturals(states, "a set of states", None, model.size - 1))
    require(len(members) == len(states), "format", "a set of states has repeats")
    require(members and not any(map(model.is_goal, members)), "no-goal", "a set is empty or holds a goal")
    return members


def check_trap(model: Model, states: Json) -> list[int]:
    """No action leaves these states. Returns their pairs."""
    members = check_state_set(model, states)
    pairs = model.pairs_of(states)
    model.refuse("trap-closed", leaving(model, pairs, members), "it leaves its set")
    return pairs


def check_loop(model: Model, states: Json, actions: Json) -> list[int]:
    """These actions never leave these states. Returns the pairs."""
    members = check_state_set(model, states)
    pairs = model.chosen_pairs(states, actions)
    model.refuse("loop-closed", leaving(model, pairs, members), "it leaves its set")
    return pairs


def check_connected(model: Model, pairs: list[int]) -> None:
    """Every state of this loop can reach its first."""
    place = {model.owner[pair]: number for number, pair in enumerate(pairs)}
    unlinked = (
        pair for pair in pairs[1:] if min(place[state] for state in model.successors[pair]) >= place[model.owner[pair]]
    )
    model.refuse("class-connected", unlinked, "it has no successor earlier in its class")


def check_distribution(model: Model, pairs: list[int], distribution: Json) -> list[Ratio]:
    """This is an invariant distribution of the loop, and leaves out no state. Returns the shares."""
    shares = list(map(model.number, array(distribution, "distribution", len(pairs), str)))
    are_positive = all(sign_of(share) > 0 for share in shares)
    require(are_positive and sums_to(shares, ONE), "class-distribution", "shares are not positive with sum 1")
    inflow: dict[int, list[Ratio]] = {model.owner[pair]: [] for pair in pairs}
    for pair, share in zip(pairs, shares, strict=True):
        for probability, state in model.outcomes(pair):
            inflow[state].append(times(share, probability))
    unbalanced = (
        pair for pair, share in zip(pairs, shares, strict=True) if not sums_to(inflow[model.owner[pair]], share)
    )
    model.refuse("class-invariant", unbalanced, "its share differs from what flows in")
    return shares


class Class(NamedTuple):
    states: list[int]
    gain_sign: int
    """Of the gain or, for a class with a potential, of an upper bound on it."""


def check_class(model: Model, section: Json) -> Class:
    """These states and actions hold one class, which has this gain."""
    if model.version >= 2 and "potential" in section:
        return check_class_by_potential(model, section)
    states, actions, distribution, gain_text = fields(section, "states actions distribution gain")
    pairs = check_loop(model, states, actions)
    check_connected(model, pairs)
    gain = model.cost(gain_text)
    if distribution is None:
        different = (pair for pair in pairs if not sums_to([model.law(pair).cost], gain))
        model.refuse("class-uniform", different, "it costs something else than the gain")
    else:
        shares = check_distribution(model, pairs, distribution)
        weighted = map(times, shares, (model.law(pair).cost for pair in pairs))
        require(sums_to(weighted, gain), "class-gain", "a class has another gain than stated")
    return Class(states, sign_of(gain))


def check_class_by_potential(model: Model, section: Json) -> Class:
    """These states and actions hold one class. Its gain is at most 0, and negative if the first state's slack is."""
    states, actions, potential = fields(section, "states actions potential")
    pairs = check_loop(model, states, actions)
    check_connected(model, pairs)
    height = dict(zip(states, map(model.cost, array(potential, "potential", len(states), str)), strict=True))
    signs = []
    for pair in pairs:
        ahead = [times(chance, height[state]) for chance, state in model.outcomes(pair)]
        signs.append(sign_of(total([*ahead, minus(height[model.owner[pair]]), model.law(pair).cost])))
    model.refuse("class-slack", with_sign(1, pairs, signs), "its slack is positive")
    return Class(states, min(signs[0], 0))


def check_classes(model: Model, sections: Json) -> list[Class]:
    return [check_class(model, section) for section in array(sections, "classes", None, dict)]


# Assumption 1.1


def verdict_of(claim: Json) -> bool:
    require(type(claim) is dict and "verdict" in claim, "format", "a claim has no verdict")
    return boolean(claim["verdict"], "a verdict")


def check_all_policies_proper(model: Model, claim: Json) -> Facts:
    """Every policy is proper, or these actions never end."""
    if not verdict_of(claim):
        _, states, actions = fields(claim, "verdict states actions")
        check_loop(model, states, actions)
        return {"all_policies_proper": False}
    _, rank = fields(claim, "verdict rank")
    model.refuse("all-proper-rank", not_lowering(model, model.pairs, model.rank(rank)), "it cannot lower the rank")
    return {"all_policies_proper": True, "proper_policy_exists": True, "improper_policies_diverge": True}


def check_proper_policy_exists(model: Model, claim: Json) -> Facts:
    """Part (i): this policy is proper, or this trap shows that none is."""
    if not verdict_of(claim):
        _, trap = fields(claim, "verdict trap")
        check_trap(model, trap)
        return {"proper_policy_exists": False}
    _, policy, rank = fields(claim, "verdict policy rank")
    taken = model.chosen_pairs(model.states, policy)
    model.refuse("proper-rank", not_lowering(model, taken, model.rank(rank)), "it cannot lower the rank")
    return {"proper_policy_exists": True}


def check_improper_policies_diverge(model: Model, claim: Json) -> Facts:
    """Part (ii): every improper policy costs +∞ from some state, or this one does not."""
    if verdict_of(claim):
        check_all_classes_costly(model, claim)
    else:
        check_cheap_improper_policy(model, claim)
    return {"improper_policies_diverge": claim["verdict"]}


def check_level(model: Model, pairs: Iterable[int], level: list[int]) -> list[int]:
    """Only the pairs that do not lower the level can be part of a class. Returns those *inner* pairs."""
    inner = not_lowering(model, pairs, level)
    rising = (
        pair for pair in inner if any(level[state] > level[model.owner[pair]] for state in model.successors[pair])
    )
    model.refuse("level", rising, "it can rise a level but cannot fall")
    return inner


def check_all_classes_costly(model: Model, claim: Json) -> None:
    """Every class has positive gain, in the whole model or in a trap."""
    _, trap, level, potential, rank = fields(claim, "verdict trap level potential rank")
    pairs = model.pairs if trap is None else check_trap(model, trap)
    inner = check_level(model, pairs, model.rank(level))
    signs = slack_signs(model, inner, potential)
    model.refuse("potential-slack", with_sign(-1, inner, signs), "its slack is negative")
    stuck = not_lowering(model, with_sign(0, inner, signs), model.rank(rank))
    model.refuse("potential-rank", stuck, "its slack is 0 and it cannot lower the rank")


def check_cheap_improper_policy(model: Model, claim: Json) -> None:
    """Some policy has these classes, none of positive gain, and no other."""
    _, sections, rank = fields(claim, "verdict classes rank")
    classes = check_classes(model, sections)
    are_cheap = all(found.gain_sign <= 0 for found in classes)
    require(classes and are_cheap, "cheap-gain", "no class is given, or one is costly")
    recurrent = check_state_set(model, [state for found in classes for state in found.states])
    others = [state for state in model.states if not model.is_goal(state) and state not in recurrent]
    stuck = stranded(model, others, model.pairs_of(others), model.rank(rank))
    model.refuse("cheap-rank", stuck, "no action here lowers the rank")


# Values

EXACT, AT_MOST, AT_LEAST = 0, -1, 1
"""The *side* of a claim about values: whether its numbers are the true costs, at most those, or at least those."""


def check_values(model: Model, claim: Json, side: int = EXACT) -> Facts:
    """These are the least costs of ending in finite expected time, by any strategy or, if `given`, by this policy."""
    given, values, policy, rank, sections, descent = fields(claim, "given values policy rank classes descent")
    check_goal_values(model, values)
    doomed = states_with_value(values, model.infinity(1))
    unbounded = states_with_value(values, model.infinity(-1))
    taken = model.chosen_pairs(model.states, policy)
    usable = taken if boolean(given, "given") else model.pairs

    if doomed:
        check_doomed(model, doomed, usable, rank)
        taken = pairs_outside(model, taken, doomed)
        model.refuse("policy-safe", entering(model, taken, doomed), "it may never end")
        usable = [pair for pair in pairs_outside(model, usable, doomed) if doomed.isdisjoint(model.successors[pair])]
    model.refuse("policy-rank", not_lowering(model, taken, model.rank(rank)), "it cannot lower the rank")

    classes = check_classes(model, sections)
    require(not (given and classes), "unbounded-gain", "a given policy that ends has no class")
    if unbounded or classes or descent is not None:
        check_unbounded(model, unbounded, usable, classes, descent)
        taken, usable = pairs_outside(model, taken, unbounded), pairs_outside(model, usable, unbounded)
        model.refuse("bounded", entering(model, usable, unbounded), "it is unbounded")

    infinite = doomed | unbounded
    finite_values = ["0" if state in infinite else text for state, text in enumerate(values)] if infinite else values
    check_bellman(model, finite_values, usable, taken, ONE, side)
    return {"values": "policy" if given else "optimal", "infinite_values": len(infinite)}


def states_with_value(values: list[str], text: str) -> set[int]:
    return {state for state, value in enumerate(values) if value == text}


def pairs_outside(model: Model, pairs: Iterable[int], states: set[int]) -> list[int]:
    return [pair for pair in pairs if model.owner[pair] not in states]


def check_goal_values(model: Model, values: Json) -> None:
    """There is a value for each state, and it is 0 at the goals."""
    array(values, "values", model.size, str)
    at_goals = {text for text, count in zip(values, model.action_counts, strict=True) if count == 0}
    are_zero = at_goals.isdisjoint(("inf", "-inf")) and all(sign_of(model.number(text)) == 0 for text in at_goals)
    require(are_zero, "goal-value", "the value of a goal is not 0")


def check_doomed(model: Model, doomed: set[int], usable: Iterable[int], rank: Json) -> None:
    """From these states, no strategy of usable pairs is sure to end."""
    height = model.rank_within(doomed, rank)
    for pair in not_lowering(model, (pair for pair in usable if model.owner[pair] in doomed), height):
        if any(state not in doomed or height[state] > height[model.owner[pair]] for state in model.successors[pair]):
            model.refuse("doomed", [pair], "it neither stays on its rank nor can fall to a lower one")


def check_unbounded(
    model: Model, unbounded: set[int], usable: Iterable[int], classes: list[Class], descent: Json
) -> None:
    """From these states, usable pairs can lead to a class of negative gain."""
    recurrent = {state for found in classes for state in found.states}
    are_gainful = all(found.gain_sign < 0 for found in classes) and recurrent <= unbounded
    require(are_gainful, "unbounded-gain", "a class does not have negative gain or is not open to unbounded states")
    inside = [pair for pair in usable if model.owner[pair] in unbounded]
    stuck = stranded(model, unbounded - recurrent, inside, model.rank_within(unbounded, descent))
    model.refuse("unbounded-rank", stuck, "no action here nears a class")


def check_bellman(
    model: Model, values: list[str], usable: Sequence[int], taken: list[int], discount: Ratio, side: int
) -> None:
    """No usable pair does better than the values, and the pairs that are taken, which are usable, attain them."""
    if side == AT_LEAST:
        signs = slack_signs(model, taken, values, discount)
        model.refuse("bound-slack", with_sign(1, taken, signs), "it is worse than the stated bound")
        return
    signs = slack_signs(model, usable, values, discount)
    model.refuse("bellman-slack", with_sign(-1, usable, signs), "it is better than the stated value")
    if side == EXACT:
        loose = set(compress(usable, signs))
        model.refuse("policy-slack", (pair for pair in taken if pair in loose), "it does not attain the stated value")


# The total cost of a policy that may never end


class Oscillation(NamedTuple):
    """A periodic sequence for each state i: its entry k is `waves[wave[i]][(shift[i] + k) % period]`."""

    period: int
    waves: list[list[Fraction]]
    wave: list[int]
    shift: list[int]

    def at(self, state: int, step: int) -> Fraction:
        return self.waves[self.wave[state]][(self.shift[state] + step) % self.period]


class Expansion(NamedTuple):
    """The claim that the expected cost of k steps from a state tends to k·gain + potential + its oscillations at k.

    It is made for the `exact` states. For the others only the gain's sign is claimed, as `infinite`.
    """

    exact: set[int]
    infinite: list[int]
    gain: list[Ratio]
    potential: list[Ratio]
    oscillations: list[Oscillation]

    def start(self, state: int) -> Ratio:
        """What the expansion gives for k = 0."""
        return total([self.potential[state], *(part.at(state, 0).as_integer_ratio() for part in self.oscillations)])


def check_policy_total(model: Model, claim: Json, side: int = EXACT) -> Facts:
    """These are the lower limits of the policy's expected costs of k steps."""
    policy, values, rank, gains, potential, descent, classes, oscillations = fields(
        claim, "policy values rank gains potential descent classes oscillations"
    )
    check_goal_values(model, values)
    taken = model.chosen_pairs(model.states, policy)
    array(gains, "gains", model.size, str, type(None))
    signs = {model.infinity(1): 1, model.infinity(-1): -1}
    expansion = Expansion(
        exact={state for state in model.states if gains[state] is not None},
        infinite=[signs.get(text, 0) for text in values],
        gain=model.costs(["0" if text is None else text for text in gains], "gains"),
        potential=model.costs(potential, "potential"),
        oscillations=[read_oscillation(model, part) for part in array(oscillations, "oscillations", None, dict)],
    )
    exact_pairs = [pair for pair in taken if model.owner[pair] in expansion.exact]

    base = check_base(model, taken, model.rank(rank))
    check_gain_signs(model, expansion)
    check_recursion(model, expansion, exact_pairs, base, side)
    check_centred(model, expansion, base, policy, classes)
    check_lower_limits(model, expansion, exact_pairs, values)
    check_divergence(model, expansion, pairs_outside(model, taken, expansion.exact), base, potential, descent)
    return {"policy_total": True}


def read_oscillation(model: Model, section: Json) -> Oscillation:
    waves, wave, shift = fields(section, "waves wave shift")
    require(array(waves, "waves", None, list) and waves[0], "format", "an oscillation has no wave, or an empty one")
    period = len(waves[0])
    numbers = [[Fraction(*model.cost(text)) for text in array(texts, "a wave", period, str)] for texts in waves]
    wave = naturals(wave, "wave", model.size, len(waves) - 1)
    return Oscillation(period, numbers, wave, naturals(shift, "shift", model.size, period - 1))


def check_base(model: Model, taken: list[int], rank: list[int]) -> set[int]:
    """The policy's classes lie among the states of rank 0, which it never leaves. Returns those and the goals."""
    base = {state for state in model.states if rank[state] == 0 or model.is_goal(state)}
    inside = (pair for pair in taken if model.owner[pair] in base)
    offenders = chain(leaving(model, inside, base), not_lowering(model, pairs_outside(model, taken, base), rank))
    model.refuse("total-rank", offenders, "it neither stays at rank 0 nor can lower the rank")
    return base


def check_gain_signs(model: Model, expansion: Expansion) -> None:
    """A value is infinite just if the gain is not 0, and then has its sign."""
    for state in model.states:
        if state in expansion.exact:
            agrees = sign_of(expansion.gain[state]) == expansion.infinite[state]
        else:
            agrees = expansion.infinite[state] != 0
        require(agrees, "total-sign", "a value is not finite or infinite as its gain says")


def check_recursion(model: Model, expansion: Expansion, pairs: list[int], base: set[int], side: int) -> None:
    """The expansion obeys the recursion of the costs of k steps, J(k + 1) = g + P J(k), term by term."""
    model.refuse("total-closed", leaving(model, pairs, expansion.exact), "it has a gain, but a successor has none")
    gain, potential = expansion.gain, expansion.potential
    for pair in pairs:
        own = model.owner[pair]
        if not sums_to((times(chance, gain[state]) for chance, state in model.outcomes(pair)), gain[own]):
            model.refuse("total-gain", [pair], "its gain is not the mean of its successors' gains")
        ahead = [times(chance, potential[state]) for chance, state in model.outcomes(pair)]
        excess = sign_of(total([*ahead, minus(potential[own]), model.law(pair).cost, minus(gain[own])]))
        if excess != 0 and (own in base or excess != -side):
            model.refuse("total-slack", [pair], "its slack is not its gain")
    for oscillation in expansion.oscillations:
        check_oscillation(model, oscillation, pairs)


def check_oscillation(model: Model, oscillation: Oscillation, pairs: list[int]) -> None:
    """A state's sequence is the mean of its successors' sequences, one step late."""
    period, _, wave, shift = oscillation
    seen = set()  # equations that differ only by a common shift are the same
    for pair in pairs:
        own = model.owner[pair]
        ahead = tuple((wave[state], (shift[state] - shift[own]) % period) for state in model.successors[pair])
        equation = (model.law_number[pair], wave[own], ahead)
        if equation in seen:
            continue
        seen.add(equation)
        outcomes = [(Fraction(*chance), state) for chance, state in model.outcomes(pair)]
        for step in range(period):
            if oscillation.at(own, step + 1) != sum(chance * oscillation.at(state, step) for chance, state in outcomes):
                model.refuse("total-wave", [pair], "its wave is not the mean of its successors' waves, one step late")


def check_centred(model: Model, expansion: Expansion, base: set[int], policy: list[int], sections: Json) -> None:
    """The expansion's error at k = 0 dies out: it has mean 0 on each phase of each class, and is 0 at goals."""
    unlisted = base & expansion.exact
    for section in array(sections, "classes", None, dict):
        states, distribution = fields(section, "states distribution")
        unlisted -= check_state_set(model, states)
        pairs = check_loop(model, states, [policy[state] for state in states])
        check_connected(model, pairs)
        shares = check_distribution(model, pairs, distribution)
        by_phase: dict[int, list[Ratio]] = {}
        for state, share, phase in zip(states, shares, phases(model, pairs), strict=True):
            by_phase.setdefault(phase, []).append(times(share, expansion.start(state)))
        is_centred = all(sums_to(terms, ZERO) for terms in by_phase.values())
        require(is_centred, "total-centred", "the expansion does not start with mean 0 on a phase of a class")
    starts_at_zero = all(sign_of(expansion.start(state)) == 0 for state in unlisted)
    require(starts_at_zero, "total-start", "the expansion does not start at 0 at a goal or an unlisted state of rank 0")
    goals = filter(model.is_goal, model.states)
    is_still = all(not any(part.waves[part.wave[goal]]) for goal in goals for part in expansion.oscillations)
    require(is_still, "total-goal", "a goal has a wave that is not 0")


def phases(model: Model, pairs: list[int]) -> list[int]:
    """For each pair of a connected class, the length of any path to the first state, modulo the class's period."""
    length = {model.owner[pairs[0]]: 0}
    for pair in pairs[1:]:
        length[model.owner[pair]] = 1 + next(length[state] for state in model.successors[pair] if state in length)
    period = gcd(*(1 + length[state] - length[model.owner[pair]] for pair in pairs for state in model.successors[pair]))
    return [length[model.owner[pair]] % period for pair in pairs]


def check_lower_limits(model: Model, expansion: Expansion, pairs: list[int], values: list[str]) -> None:
    """A finite value is the potential plus the least sum that the state's oscillations take together."""
    parts, read = expansion.oscillations, cache(model.cost)
    is_flat = [[not any(wave) for wave in part.waves] for part in parts]

    @cache
    def least_sum(*terms: tuple[int, int, int]) -> Fraction:
        """Each term is the number of an oscillation, of one of its waves, and a shift."""
        waves = [(parts[number].waves[wave], shift) for number, wave, shift in terms]
        period = lcm(*(len(wave) for wave, _ in waves))
        require(period <= MAX_PERIOD, "format", f"some waves repeat together only after over {MAX_PERIOD:,} steps")
        return min(Fraction(sum(wave[(shift + k) % len(wave)] for wave, shift in waves)) for k in range(period))

    for pair in pairs:
        state = model.owner[pair]
        if expansion.infinite[state]:
            continue
        moving = {number: part.period for number, part in enumerate(parts) if not is_flat[number][part.wave[state]]}
        limit = [expansion.potential[state]]
        for group in coprime_groups(moving):
            origin = parts[group[0]].shift[state]
            terms = ((number, parts[number].wave[state], parts[number].shift[state] - origin) for number in group)
            limit.append(least_sum(*terms).as_integer_ratio())
        if not sums_to(limit, read(values[state])):
            model.refuse("total-value", [pair], "the value is not the lower limit of the expansion")


def coprime_groups(periods: dict[int, int]) -> list[list[int]]:
    """The keys, in groups such that periods from different groups have no common factor."""
    groups: list[list[int]] = []
    for key, period in periods.items():
        linked = [group for group in groups if any(gcd(period, periods[other]) > 1 for other in group)]
        groups = [group for group in groups if group not in linked]
        groups.append([*chain.from_iterable(linked), key])
    return groups


def check_divergence(
    model: Model, expansion: Expansion, pairs: list[int], base: set[int], potential: Json, descent: Json
) -> None:
    """At the states of these pairs, which state no gain, the gain has the sign of the infinite value."""
    infinite, exact, owner = expansion.infinite, expansion.exact, model.owner
    opposed = (
        pair for pair in pairs if -infinite[owner[pair]] in (infinite[state] for state in model.successors[pair])
    )
    model.refuse("total-one-sided", opposed, "a successor has the opposite infinite value")

    recurrent = [pair for pair in pairs if owner[pair] in base]
    model.refuse("total-apart", entering(model, recurrent, exact), "it has rank 0 and no gain, but a successor has one")
    slacks = zip(recurrent, slack_signs(model, recurrent, potential), strict=True)
    drift = {pair: sign * infinite[owner[pair]] for pair, sign in slacks}
    model.refuse("total-drift", (pair for pair in recurrent if drift[pair] < 0), "its slack has the wrong sign")

    height = model.rank_within({state for state in model.states if infinite[state]}, descent)
    stuck = not_lowering(model, (pair for pair in pairs if not drift.get(pair)), height)
    model.refuse("total-descent", stuck, "it neither drifts nor nears a state that does")


# Discounted values


def check_discounted(model: Model, claim: Json, side: int = EXACT) -> Facts:
    """These are the least discounted costs or, if `given`, those of this policy."""
    discount, given, values, policy = fields(claim, "discount given values policy")
    top, bottom = model.number(discount)
    require(0 <= top < bottom, "discount", "it is not between 0 and 1")
    check_goal_values(model, values)
    taken = model.chosen_pairs(model.states, policy)
    usable = taken if boolean(given, "given") else model.pairs
    check_bellman(model, values, usable, taken, (top, bottom), side)
    return {"discounted": "policy" if given else "optimal", "discount": discount}


def check_ending(model: Model, claim: Json) -> Facts:
    """Change the model for all other claims: every step also leads to a goal, with probability 1 − discount."""
    [discount] = fields(claim, "discount")
    top, bottom = model.number(discount)
    require(0 <= top < bottom, "discount", "it is not between 0 and 1")
    goals = [state for state in model.states if model.is_goal(state)]
    require(goals, "format", "there is no goal at which a step could end")
    kept = slice(None if top else 0)  # at the discount 0, no old outcome is possible
    model.successors = [(*successors[kept], goals[0]) for successors in model.successors]
    for number, law in enumerate(model.laws):
        going_on = [times((top, bottom), probability) for probability in law.probabilities[kept]]
        model.laws[number] = Law([*going_on, (bottom - top, bottom)], law.cost, [*law.costs[kept], law.cost])
    return {"ending": True, "discount": discount}


# Enclosures

ENCLOSABLE = {"values": check_values, "policy_total": check_policy_total, "discounted": check_discounted}


def check_enclosure(model: Model, claim: Json) -> Facts:
    """The numbers of another claim lie between `lower` and `upper`. Each side is checked as that claim, one way."""
    name, shared, lower, upper = fields(claim, "of shared lower upper")
    require(type(name) is str and name in ENCLOSABLE and type(shared) is dict, "format", "nothing is enclosed")
    for bound, side in ((lower, AT_MOST), (upper, AT_LEAST)):
        fields(bound, "values potential" if name == "policy_total" else "values")
        require(shared.keys().isdisjoint(bound), "format", "a bound stands twice")
        facts = ENCLOSABLE[name](model, shared | bound, side * model.sign)
    return {
        "enclosure": "total" if name == "policy_total" else facts[name],
        "enclosed_at": f"at discount {facts['discount']}" if name == "discounted" else "without a discount",
        "width": width_between(model, lower["values"], upper["values"]),
    }


def width_between(model: Model, lower: list[str], upper: list[str]) -> str:
    """A power of ten that no finite upper bound exceeds its lower bound by."""
    widest = ZERO
    for low, high in set(zip(lower, upper, strict=True)):
        if low != high:
            gap = total([model.number(high), minus(model.number(low))])
            widest = gap if gap[0] * widest[1] > widest[0] * gap[1] else widest
    top, bottom = widest
    exponent = (top.bit_length() - bottom.bit_length()) * 30103 // 100000 - 2
    while top * 10 ** max(-exponent, 0) > bottom * 10 ** max(exponent, 0):
        exponent += 1
    return f"1e{exponent}" if top else "0"


# Questions about runs, in which a target takes the place of the goal


class Row(NamedTuple):
    """One pair of a model."""

    action: str | int
    successors: tuple[int, ...]
    law_number: int


def rows_at(model: Model, state: int) -> list[Row]:
    """The pairs of a state. A goal gets one that stays there at no cost, whose law `with_rows` adds."""
    pairs = range(model.first_pair[state], model.first_pair[state + 1])
    rows = [Row(model.action_names[pair], model.successors[pair], model.law_number[pair]) for pair in pairs]
    return rows or [Row("stay", (state,), len(model.laws))]


def with_rows(model: Model, names: list[str | int], rows: Iterable[list[Row]]) -> Model:
    """A model that has the laws of this one, but other states and pairs."""
    other = copy.copy(model)
    other.state_names, other.size, other.states = names, len(names), range(len(names))
    other.laws = [*model.laws, Law([ONE], ZERO, [ZERO])]
    other.action_counts, other.action_names, other.successors, other.law_number = [], [], [], []
    for own in rows:
        other.action_counts.append(len(own))
        for action, successors, law_number in own:
            other.action_names.append(action)
            other.successors.append(successors)
            other.law_number.append(law_number)
    other.first_pair, other.pairs = list(accumulate(other.action_counts, initial=0)), range(len(other.successors))
    other.owner = list(chain.from_iterable(map(repeat, other.states, other.action_counts)))
    return other


def stopped_at(model: Model, stops: set[int]) -> Model:
    """The model whose goals are `stops`."""
    return with_rows(model, model.state_names, ([] if s in stops else rows_at(model, s) for s in model.states))


def without_costs(model: Model) -> Model:
    """The model in which a slack is the expected change in the potential, with its own sign."""
    other = copy.copy(model)
    other.sign, other.laws = 1, [law._replace(cost=ZERO) for law in model.laws]
    return other


def state_set(model: Model, states: Json) -> set[int]:
    return set(naturals(states, "a set of states", None, model.size - 1))


def bounds_of(model: Model, lower: Json, upper: Json) -> tuple[list[str], list[str]]:
    """Two numbers for each state. If `upper` is null, they are the same."""
    return array(lower, "lower", model.size, str), array(lower if upper is None else upper, "upper", model.size, str)


def run_facts(model: Model, question: str, start: Iterable[int], lower: list[str], upper: list[str]) -> Facts:
    """What has been proved, with the range of the bounds at the states where runs start."""

    def size(text: str) -> Fraction | float:
        return float(text) if text in ("inf", "-inf") else Fraction(*model.number(text))

    least, greatest = ({bound[state] for state in start} for bound in (lower, upper))
    facts = {"question": question, "are_exact": lower == upper, "start": len(set(start))}
    return {
        "runs": facts | {"least": min(least, key=size, default=None), "most": max(greatest, key=size, default=None)}
    }


def reaching_words(greatest: bool, target: set[int], avoid: set[int]) -> str:
    words = f"the {'greatest' if greatest else 'least'} probability to reach a target of {len(target):,} of the states"
    return f"{words} before any of {len(avoid - target):,} others" if avoid - target else words


def check_reach(model: Model, claim: Json) -> Facts:
    """The greatest or least probabilities of reaching the target lie between the bounds, and so do the policy's."""
    greatest, target, avoid, start, counter, lower, upper, policy, rank = fields(
        claim, "greatest target avoid start counter lower upper policy rank"
    )
    target, avoid, start = (state_set(model, states) for states in (target, avoid, start))
    question = reaching_words(boolean(greatest, "greatest"), target, avoid)
    if counter is None:
        model = without_costs(stopped_at(model, target | avoid))
    else:
        model, target, start = unfolded(model, counter, target, avoid, start)
        question += f", {counter_words(counter)}"
    lower, upper = bounds_of(model, lower, upper)
    ends = [state for state in model.states if model.is_goal(state)]
    are_right = all(lower[state] == upper[state] == ("1" if state in target else "0") for state in ends)
    require(are_right, "reach-ends", "the probability is not 1 at the target, or not 0 where a run has failed")
    require(all(sign_of(model.number(text)) >= 0 for text in set(upper)), "reach-range", "an upper bound is negative")

    taken = model.chosen_pairs(model.states, policy)
    behind_lower, behind_upper = (taken, model.pairs) if greatest else (model.pairs, taken)
    signs = slack_signs(model, behind_upper, upper)
    model.refuse("reach-upper", with_sign(1, behind_upper, signs), "it raises the upper bound")
    positive = {text for text in set(lower) if sign_of(model.number(text)) > 0}
    hopeful = [pair for pair in behind_lower if lower[model.owner[pair]] in positive]
    model.refuse("reach-lower", with_sign(-1, hopeful, slack_signs(model, hopeful, lower)), "it loses probability")
    model.refuse("reach-rank", not_lowering(model, hopeful, model.rank(rank)), "it cannot lower the rank")
    return run_facts(model, question, start, lower, upper)


def counter_words(counter: Json) -> str:
    unit, least, most = counter["unit"], counter["least"], counter["most"]
    amount = f"at least {least:,}" if most is None else f"from {least:,} to {most:,}"
    return f"after {amount} steps" if unit is None else f"at a cost of {amount} times {unit[:60]}"


def unfolded(
    model: Model, counter: Json, target: set[int], avoid: set[int], start: set[int]
) -> tuple[Model, set[int], set[int]]:
    """The model whose states, or *nodes*, also count what was spent; and its nodes at the target and at the start."""
    unit, least, most, states, spent = fields(counter, "unit least most states spent")
    naturals([least, least if most is None else most], "a bound", 2)
    cap = least if most is None else most + 1
    nodes = list(
        zip(naturals(states, "nodes", None, model.size - 1), naturals(spent, "spent", len(states)), strict=True)
    )
    number = {node: place for place, node in enumerate(nodes)}
    prices = [prices_of(model, law, unit) for law in (*model.laws, Law([ONE], ZERO, [ZERO]))]
    rows_of_state = cache(lambda state: rows_at(model, state))

    def node_number(state: int, amount: int) -> int:
        node = state, min(amount, cap)
        require(node in number, "counter-closed", "a run can get to a node that is not listed")
        return number.get(node, 0)

    def has_arrived(state: int, amount: int) -> bool:
        return state in target and amount >= least and (most is None or amount <= most)

    def rows(state: int, amount: int) -> Iterable[Row]:
        if not (has_arrived(state, amount) or state in avoid or (most is not None and amount > most)):
            for action, successors, law in rows_of_state(state):
                amounts = (amount + price for price in prices[law])
                yield Row(action, tuple(map(node_number, successors, amounts)), law)

    larger = with_rows(model, [model.state_names[state] for state in states], (list(rows(*node)) for node in nodes))
    arrived = {place for place, node in enumerate(nodes) if has_arrived(*node)}
    return without_costs(larger), arrived, {node_number(state, 0) for state in start}


def prices_of(model: Model, law: Law, unit: Json) -> list[int]:
    """How many units each outcome spends. Without a unit, a step spends one."""
    if unit is None:
        return [1] * len(law.costs)
    size = Fraction(*model.number(unit))
    require(size > 0, "format", "the unit is not positive")
    prices = [Fraction(*cost) * model.sign / size for cost in law.costs]
    are_whole = all(price >= 0 and price.denominator == 1 for price in prices)
    require(are_whole, "counter-unit", "a cost is not a natural number of units")
    return [max(int(price), 0) for price in prices]


def check_reward(model: Model, claim: Json) -> Facts:
    """The expected totals up to the target, as PRISM defines them, lie between the bounds."""
    target, start, lower, upper, shared = fields(claim, "target start lower upper shared")
    target, start = state_set(model, target), state_set(model, start)
    model = stopped_at(model, target)
    sides = [(lower, EXACT)] if upper is None else [(lower, AT_MOST * model.sign), (upper, AT_LEAST * model.sign)]
    for values, side in sides:
        if model.sign > 0:
            fields(shared, "policy rank classes descent")
            check_values(model, shared | {"given": False, "values": values}, side)
        else:
            check_greatest_total(model, values, shared, side)
    best, some = ("least", "every") if model.sign > 0 else ("greatest", "some")
    question = f"the {best} expected total up to a target of {len(target):,} of the states"
    return run_facts(model, f"{question} (inf if {some} policy may miss it)", start, *bounds_of(model, lower, upper))


def check_greatest_total(model: Model, values: Json, shared: Json, side: int) -> None:
    """The value is inf where some policy may never end. Elsewhere all policies end, and it is the best of theirs."""
    policy, rank = fields(shared, "policy rank")
    check_goal_values(model, values)
    endless, taken = states_with_value(values, "inf"), model.chosen_pairs(model.states, policy)
    check_doomed(model, endless, taken, rank)
    usable = pairs_outside(model, model.pairs, endless)
    model.refuse("reward-closed", entering(model, usable, endless), "it leads to a state of infinite value")
    model.refuse("reward-rank", not_lowering(model, usable, model.rank(rank)), "it cannot lower the rank")
    finite_values = ["0" if text == "inf" else text for text in values]
    check_bellman(model, finite_values, usable, pairs_outside(model, taken, endless), ONE, side)


def check_horizon(model: Model, claim: Json) -> Facts:
    """The best probabilities of reaching the target within `steps`, or without one the best totals of so many steps."""
    greatest, steps, target, avoid, start, scale, lower, upper = fields(
        claim, "greatest steps target avoid start scale lower upper"
    )
    naturals([steps], "steps", 1)
    require(scale is None or (type(scale) is int and 0 <= scale <= MAX_DIGITS), "format", "the scale is out of range")
    avoid, start = state_set(model, avoid), state_set(model, start)
    if target is None:
        question = f"the {'greatest' if boolean(greatest, 'greatest') else 'least'} expected total of {steps:,} steps"
        require(not avoid, "format", "there are states to avoid, but no target")
        model, target = stopped_at(model, avoid), set()
    else:
        target = state_set(model, target)
        question = f"{reaching_words(boolean(greatest, 'greatest'), target, avoid)}, within {steps:,} steps"
        model = without_costs(stopped_at(model, target | avoid))
    lower, upper = bounds_of(model, lower, upper)
    below = induct(model, target, steps, max if greatest else min, scale, rounds_up=False)
    above = below if scale is None else induct(model, target, steps, max if greatest else min, scale, rounds_up=True)
    for texts, (tops, bottom), wrong_sign in ((lower, below, 1), (upper, above, -1)):
        signs = {
            sign_of(total([model.number(text), (-top, bottom)])) for text, top in set(zip(texts, tops, strict=True))
        }
        require(wrong_sign not in signs, "horizon-value", "backward induction does not confirm a bound")
    return run_facts(model, question, start, lower, upper)


def induct(
    model: Model, target: set[int], steps: int, best: Callable[[list[int]], int], scale: int | None, *, rounds_up: bool
) -> tuple[list[int], int]:
    """The values by backward induction, in the user's sign, as numerators and one denominator.

    With a `scale`, every step rounds to that many binary places. For speed, a step maps over whole lists.
    """
    common = lcm(*(bottom for law in model.laws for _, bottom in (*law.probabilities, law.cost)))
    law_weights = [[top * common // bottom for top, bottom in law.probabilities] for law in model.laws]
    law_costs = [model.sign * law.cost[0] * common // law.cost[1] for law in model.laws]
    weights = [weight for law in model.law_number for weight in law_weights[law]]
    successors = list(chain.from_iterable(model.successors))
    outcomes_of_pair = [slice(*ends) for ends in pairwise(accumulate(map(len, model.successors), initial=0))]
    pairs_of_state = [slice(*ends) for ends in pairwise(model.first_pair)]
    unit = 1 << (scale or 0)
    values = [unit if state in target else 0 for state in model.states]
    for step in range(steps):
        is_too_long = step * len(weights) > MAX_WORK or unit.bit_length() > 4 * MAX_DIGITS
        require(not is_too_long, "format", "there are too many steps")
        terms = list(map(operator.mul, weights, map(values.__getitem__, successors)))
        costs = map([cost * unit for cost in law_costs].__getitem__, model.law_number)
        sums = list(map(sum, map(terms.__getitem__, outcomes_of_pair), costs))
        before = [value * common for value in values]
        after = [best(sums[pairs] or [kept]) for pairs, kept in zip(pairs_of_state, before, strict=True)]
        if scale is not None:
            after = [(value + (common - 1 if rounds_up else 0)) // common for value in after]
        if after == (before if scale is None else values):
            break
        values, unit = after, unit * common if scale is None else unit
    return values, unit


# The margin


def check_margin(model: Model, claim: Json) -> Facts:
    """The margin of Lemma 3.5 lies between `lower` and `upper`."""
    delta0_text, lower_text, upper_text, level, potential, limit = fields(
        claim, "delta0 lower upper level potential limit"
    )
    texts = {"delta0": delta0_text, "lower": lower_text, "upper": upper_text}
    delta0, lower, upper = (inf if text == "inf" else Fraction(*model.number(text)) for text in texts.values())
    require(delta0 == least_branch(model), "margin-delta0", "delta0 is not the least probability of a branch")
    are_in_order = 0 < lower <= upper <= delta0 and (limit is not None or upper == delta0)
    require(are_in_order, "margin-order", "the bounds are out of order")
    if inner := check_level(model, model.pairs, model.rank(level)):
        signs = worst_slack_signs(model, inner, potential, model.number(lower_text))
        model.refuse("margin-lower", with_sign(-1, inner, signs), "its worst slack is negative")
    if limit is not None:
        states, actions, limit_potential = fields(limit, "states actions potential")
        pairs = check_loop(model, states, actions)
        signs = worst_slack_signs(model, pairs, limit_potential, model.number(upper_text))
        model.refuse("margin-upper", with_sign(1, pairs, signs), "its worst slack is positive")
    return {"margin": texts}


def least_branch(model: Model) -> Fraction | float:
    """The least probability below 1 with which a pair leads to some state, where all goals count as one."""
    any_goal = -1
    merged = [any_goal if model.is_goal(state) else state for state in model.states]
    branches: set[Ratio] = set()
    for pair in model.pairs:
        if len(model.successors[pair]) == 1:
            continue
        mass: dict[int, Ratio] = {}
        for probability, successor in model.outcomes(pair):
            state = merged[successor]
            mass[state] = total([mass[state], probability]) if state in mass else probability
        branches.update(mass.values())
    return min((Fraction(top, bottom) for top, bottom in branches if top < bottom), default=inf)


def worst_slack_signs(model: Model, pairs: list[int], potential: Json, delta: Ratio) -> list[int]:
    """The sign of each pair's least slack when its cost and probabilities move by up to `delta`."""
    heights = model.costs(potential, "values")
    reduced = cache(lambda state: Fraction(*heights[state]))
    signs = []
    for pair in pairs:
        by_height = sorted(set(model.successors[pair]), key=reduced)
        half = len(by_height) // 2
        cheaper, dearer = by_height[:half], by_height[len(by_height) - half :]
        terms = [times(probability, heights[state]) for probability, state in model.outcomes(pair)]
        terms += [times(delta, heights[state]) for state in cheaper]
        terms += [times(minus(delta), heights[state]) for state in dearer]
        signs.append(sign_of(total([*terms, minus(heights[model.owner[pair]]), model.law(pair).cost, minus(delta)])))
    return signs


# Repairs


def check_repair(model: Model, claim: Json) -> Facts:
    """Without the states that cannot be sure to end, these step costs, or this merged model, give Assumption 1.1."""
    optimum, least, greatest, merged = fields(claim, "values least greatest merged")
    facts = check_values(model, optimum)
    require(not optimum["given"], "format", "a repair needs the optimal values")
    doomed = states_with_value(optimum["values"], model.infinity(1))
    values = ["0" if state in doomed else text for state, text in enumerate(optimum["values"])]
    safe = [pair for pair in pairs_outside(model, model.pairs, doomed) if doomed.isdisjoint(model.successors[pair])]
    taken = pairs_outside(model, model.chosen_pairs(model.states, optimum["policy"]), doomed)
    repair = {
        "left_out": len(doomed),
        "least": check_least_step_cost(model, least, safe),
        "greatest": None if greatest is None else check_greatest_step_cost(model, greatest, values, safe, taken),
        "merged": None if merged is None else check_merged(model, merged, values, doomed),
    }
    return facts | {"repair": repair}


def with_step_cost(model: Model, step_cost: Ratio) -> Model:
    """The model in which every pair's expected cost is that much higher."""
    other = copy.copy(model)
    other.laws = [law._replace(cost=total([law.cost, step_cost])) for law in model.laws]
    return other


def check_least_step_cost(model: Model, section: Json, safe: list[int]) -> str:
    """With this step cost, the least gain of a class of safe pairs is 0. If it is -inf, there is no such class."""
    step_cost, level, potential, loop = fields(section, "step_cost level potential loop")
    inner = check_level(model, safe, model.rank(level))
    if step_cost == "-inf":
        model.refuse("step-cost-enough", inner, "it may lie in a class")
        return "-inf"
    signs = slack_signs(with_step_cost(model, model.number(step_cost)), inner, potential)
    model.refuse("step-cost-enough", with_sign(-1, inner, signs), "its slack is negative")
    tight = set(with_sign(0, inner, signs))
    loose = (pair for pair in check_loop(model, *fields(loop, "states actions")) if pair not in tight)
    model.refuse("step-cost-needed", loose, "it is not a safe pair with slack 0")
    return str(step_cost)


def check_greatest_step_cost(model: Model, section: Json, values: list[str], safe: list[int], taken: list[int]) -> str:
    """The optimal policy is optimal at this step cost too, and at no greater one. For inf, it is the quickest."""
    step_cost, charged_values = fields(section, "step_cost values")
    check_goal_values(model, charged_values)
    signs = slack_signs(model, safe, values)  # this also refuses values that are not finite
    if step_cost == "inf":
        counting = with_step_cost(without_costs(model), ONE)
        counting.sign = model.sign
        check_bellman(counting, charged_values, safe, taken, ONE, EXACT)
        return "inf"
    charged = with_step_cost(model, model.number(step_cost))
    check_bellman(charged, charged_values, safe, taken, ONE, EXACT)
    catches_up = 0 in slack_signs(charged, with_sign(1, safe, signs), charged_values)
    is_positive = sign_of(model.number(step_cost)) > 0
    require(is_positive and catches_up, "step-cost-limit", "it is not a positive cost at which a worse action ties")
    return str(step_cost)


def check_merged(model: Model, section: Json, values: list[str], doomed: set[int]) -> int:
    """Another model meets Assumption 1.1, and its values plus the offsets are these. Returns its number of states."""
    certificate, states, offsets = fields(section, "certificate states offsets")
    claims = fields(certificate, "format version source model claims")[-1]
    require(type(claims) is dict and "values" in claims and "repair" not in claims, "format", "no merged values")
    proved = check(certificate)
    is_fit = proved.get("holds") and proved["values"] == "optimal" and proved["maximize"] == (model.sign < 0)
    require(is_fit, "merged-assumption", "the merged model is not solved under Assumption 1.1, in this direction")
    merged_values = claims["values"]["values"]
    states = naturals(states, "the merged states", model.size, proved["states"] - 1)
    array(offsets, "offsets", model.size, str)
    sums = {
        (merged_values[states[state]], offsets[state], values[state]) for state in model.states if state not in doomed
    }
    agree = all(sums_to(map(model.number, terms), model.number(value)) for *terms, value in sums)
    require(agree, "merged-values", "a value is not that of its merged state plus its offset")
    return int(proved["states"])


# The whole certificate


class Claim(NamedTuple):
    """How a claim is checked, and the first version of the format that has it."""

    check: Callable[[Model, Json], Facts]
    since: int


CLAIMS = {
    "ending": Claim(check_ending, since=2),  # first, as it changes the model
    "all_policies_proper": Claim(check_all_policies_proper, since=1),
    "proper_policy_exists": Claim(check_proper_policy_exists, since=1),
    "improper_policies_diverge": Claim(check_improper_policies_diverge, since=1),
    "values": Claim(check_values, since=1),
    "policy_total": Claim(check_policy_total, since=2),
    "discounted": Claim(check_discounted, since=1),
    "enclosure": Claim(check_enclosure, since=2),
    "reach": Claim(check_reach, since=2),
    "reward": Claim(check_reward, since=2),
    "horizon": Claim(check_horizon, since=2),
    "margin": Claim(check_margin, since=1),
    "repair": Claim(check_repair, since=2),
}
WITH_ENDING = {"ending", "all_policies_proper", "margin"}
ABOUT_RUNS = ("reach", "reward", "horizon")
WORDS: dict[tuple[str, object], str] = {
    ("ending", True): "at discount {discount}, which is to say if every step goes on only with that probability",
    ("holds", True): "Assumption 1.1 holds",
    ("holds", False): "Assumption 1.1 fails",
    ("proper_policy_exists", True): "(i) a proper policy exists",
    ("proper_policy_exists", False): "(i) no policy is proper",
    ("improper_policies_diverge", True): "(ii) every improper policy is infinitely bad from some state",
    ("improper_policies_diverge", False): "(ii) some improper policy is not infinitely bad from any state",
    ("all_policies_proper", True): "every policy is proper",
    ("all_policies_proper", False): "some policy is improper",
    ("values", "optimal"): (
        "the values are the best among strategies that end in finite expected time, "
        "and the policy attains the finite ones"
    ),
    ("values", "policy"): "the values are those of the stated policy, counted as infinitely bad where it may never end",
    ("policy_total", True): "the values are the expected totals of the stated policy, whether or not it ends",
    ("discounted", "optimal"): "the values are the best at discount {discount}, and the policy attains them",
    ("discounted", "policy"): "the values are those of the stated policy at discount {discount}",
    ("enclosure", "optimal"): (
        "the best values {enclosed_at}, and those of the policy where they are finite, lie between bounds that are "
        "at most {width} apart"
    ),
    ("enclosure", "policy"): (
        "the values of the stated policy {enclosed_at}, counted as infinitely bad where it may never end, lie between "
        "bounds that are at most {width} apart"
    ),
    (
        "enclosure",
        "total",
    ): "the expected totals of the stated policy lie between bounds that are at most {width} apart",
}


def check(certificate: Json) -> Facts:
    """What `certificate` proves about the model in it. Raises `Rejection` if it proves nothing."""
    require(type(certificate) is dict and certificate.get("format") == FORMAT, "format", "not an exactssp certificate")
    version = certificate.get("version")
    require(type(version) is int and 1 <= version <= VERSION, "format", f"version {shown(version)} is not known here")
    _, _, _, section, claims = fields(certificate, "format version source model claims")
    known = [name for name, claim in CLAIMS.items() if claim.since <= version]
    require(type(claims) is dict and claims and set(claims) <= set(known), "format", f"claims are not among {known}")
    require(len(claims) == 1 or set(claims).isdisjoint(ABOUT_RUNS), "format", "a claim about runs stands alone")
    require("ending" not in claims or set(claims) <= WITH_ENDING, "format", "these claims do not go with ending")

    model = Model(section, version)
    check_model(model)
    proved: Facts = {"states": model.size, "pairs": len(model.pairs), "maximize": model.sign < 0}
    for name in known:
        if name in claims:
            proved |= CLAIMS[name].check(model, claims[name])
    if "proper_policy_exists" in proved and "improper_policies_diverge" in proved:
        proved["holds"] = proved["proper_policy_exists"] and proved["improper_policies_diverge"]
    require("margin" not in claims or proved.get("holds"), "margin-assumption", "Assumption 1.1 is not proved")
    return proved


def describe(proved: Facts) -> str:
    """The result of `check`, in words."""
    facts = [words.format(**proved) for (name, outcome), words in WORDS.items() if proved.get(name) == outcome]
    if "margin" in proved:
        facts.append("delta0 is {delta0}, and the margin lies in [{lower}, {upper}]".format(**proved["margin"]))
    if "repair" in proved:
        facts += describe_repair(**proved["repair"])
    size = ", ".join(f"{proved[part]:,} {part[:-1] if proved[part] == 1 else part}" for part in ("states", "pairs"))
    if "runs" in proved:
        return f"For the model in the certificate ({size}): {describe_runs(**proved['runs'])}."
    aim = "maximizes reward" if proved["maximize"] else "minimizes cost"
    return f"For the model in the certificate ({size}, {aim}): {'; '.join(facts)}."


def describe_repair(left_out: int, least: str, greatest: str | None, merged: int | None) -> list[str]:
    part = f"without the states that cannot be sure to end ({left_out:,}), " if left_out else ""
    facts = [f"{part}Assumption 1.1 holds just for step costs above {abridged(least)}"]
    if greatest is not None:
        facts.append(f"optimal policies are optimal without the step cost if it is between 0 and {abridged(greatest)}")
    if merged is not None:
        facts.append(
            f"the merged model of {merged:,} states meets the assumption, and has those values up to the offsets"
        )
    return facts


def describe_runs(question: str, are_exact: bool, start: int, least: str | None, most: str | None) -> str:
    words = f"{question} {'is as stated' if are_exact else 'lies between the stated bounds'}"
    if least is None or most is None:
        return words
    where = "at the start" if start == 1 else f"at the {start:,} states to start from"
    low, high = abridged(least), abridged(most)
    return f"{words}; {where} it is {low if least == most else f'between {low} and {high}'}"


def abridged(text: str) -> str:
    """A number in lowest terms, or rounded if it is long."""
    if "/" in text and len(text) <= 600:  # Python converts so many digits whatever its limit is set to
        text = str(Fraction(text))
    return text if len(text) <= 60 else f"about {leading_digits(text)}"


def leading_digits(text: str) -> str:
    """A long fraction, rounded."""
    top, bottom = (Decimal(part) for part in f"{text}/1".split("/")[:2])
    return str(Context(prec=12, Emax=MAX_EMAX, Emin=MIN_EMIN).divide(top, bottom))


# The command

ACCEPTED, REJECTED, UNUSABLE, OUT_OF_MEMORY, OWN_FAULT = 0, 1, 2, 3, 4
STDOUT, STDERR = 1, 2


def read_file(path: str) -> bytes:
    """The file's content, of which little more than `MAX_BYTES` is ever read."""
    pieces, length = [], 0
    with open(path, "rb") as file:
        while length <= MAX_BYTES and (piece := file.read(2**20)):
            pieces.append(piece)
            length += len(piece)
    return b"".join(pieces)


def say(descriptor: int, text: str) -> None:
    """Print through a stream of our own, so that a failure shows here and not when Python exits."""
    with open(descriptor, "w", errors="backslashreplace", closefd=False) as stream:
        print(text, file=stream)


def fail(status: int, message: str) -> int:
    with suppress(OSError):
        say(STDERR, message)
    return status


def main(arguments: list[str]) -> int:
    if len(arguments) != 1:
        return fail(UNUSABLE, "usage: python checker.py CERTIFICATE")
    try:
        verdict = describe(check(parse(read_file(arguments[0]))))
    except Rejection as error:
        status = UNUSABLE if error.rule == "format" else REJECTED
        return fail(status, f"rejected by rule {error.rule}: {error.reason}")
    except OSError as error:
        return fail(UNUSABLE, f"unreadable: {error}")
    except MemoryError:
        return fail(OUT_OF_MEMORY, "no verdict: out of memory")
    except Exception:  # Python's own status would be 1, which means "rejected"
        return fail(OWN_FAULT, f"no verdict: the checker failed\n{traceback.format_exc()}")
    try:
        say(STDOUT, f"accepted: {verdict}")
    except OSError as error:
        return fail(UNUSABLE, f"cannot print the verdict: {error}")
    return ACCEPTED


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
