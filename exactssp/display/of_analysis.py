"""Reports on the results of `certify`, `solve`, `margin` and `verify`."""

import math
from collections.abc import Iterator, Sequence
from fractions import Fraction
from typing import Any

import numpy as np

from exactssp.analysis.certify import Certification
from exactssp.analysis.margin import ExtendedSolution, Margin, PerturbedCycle
from exactssp.analysis.solve import Solution
from exactssp.analysis.verify import Verification
from exactssp.analysis.views import ByPair, Policy, View
from exactssp.analysis.witness import RecurrentClass
from exactssp.core.errors import counted
from exactssp.core.numbers import abridge, approximate, to_text
from exactssp.display.report import (
    Block,
    Cell,
    Label,
    Number,
    Paragraph,
    Report,
    Table,
    about,
    by_name,
    cost_word,
    data_of,
    listed,
    report_of,
    summary_of,
)
from exactssp.engine.recurrence import MOST_STATES_WITH_SHARES
from exactssp.model import Model, Name

_MOST_CYCLES = 2


@report_of.register(View)
def _view(view: View[Any, Any], rows: int) -> Report:
    is_by_pair, is_policy = isinstance(view, ByPair), isinstance(view, Policy)
    header = ("state", *["action"] * is_by_pair, "action" if is_policy else "value")
    cells: Iterator[Sequence[Cell]] = (
        (*map(Label, key if is_by_pair else [key]), (Label if is_policy else Number)(view[key])) for key in view
    )
    title = f"{'A policy' if is_policy else 'Values'} for {counted(len(view), 'pair' if is_by_pair else 'state')}."
    return Report((title,), None, [Table.cut(header, cells, len(view), rows)])


def _gain(cycle: RecurrentClass) -> Paragraph:
    return (f"average {cost_word(cycle.model)} ", Number(cycle.gain), " a step")


def _cycle_table(cycle: RecurrentClass, rows: int) -> Table:
    if len(cycle.actions) > MOST_STATES_WITH_SHARES:
        return Table.cut(
            ("state", "action"), (tuple(map(Label, x)) for x in cycle.actions.items()), len(cycle.actions), rows
        )
    cells = (
        (Label(state), Label(action), Number(cycle.distribution[state])) for state, action in cycle.actions.items()
    )
    return Table.cut(("state", "action", "share of steps"), cells, len(cycle.actions), rows)


def _cycles(cycles: Sequence[RecurrentClass], rows: int) -> Iterator[Block]:
    for cycle in cycles[:_MOST_CYCLES]:
        yield ("This cycle never ends, and has ", *_gain(cycle), ":")
        yield _cycle_table(cycle, rows)
    if len(cycles) > _MOST_CYCLES:
        yield (f"… and {counted(len(cycles) - _MOST_CYCLES, 'more such cycle')}.",)


@report_of.register
def _cycle(cycle: RecurrentClass, rows: int) -> Report:
    return Report(
        (f"A cycle of {counted(len(cycle.actions), 'state')} with ", *_gain(cycle), "."),
        None,
        [_cycle_table(cycle, rows)],
    )


@data_of.register
def _cycle_data(cycle: RecurrentClass) -> dict[str, Any]:
    return {
        "actions": by_name(cycle.actions),
        "distribution": None if cycle._cycle.is_told_without_distribution else by_name(cycle.distribution, to_text),
        "gain": to_text(cycle.gain),
    }


def verdict_on(result: Certification) -> str:
    """Whether Assumption 1.1 holds, and which parts fail."""
    failed = [
        part
        for part, holds in (("(i)", result.proper_policy_exists), ("(ii)", result.improper_policies_diverge))
        if not holds
    ]
    return (
        f"Assumption 1.1 fails in part{'s' * (len(failed) - 1)} {' and '.join(failed)}"
        if failed
        else "Assumption 1.1 holds"
    )


def _bellman(result: Certification) -> str:
    if result.holds:
        return "has exactly one solution, the optimal value J*"
    if result.improper_policies_diverge or any(cycle.gain for cycle in result.cycles):
        return "has no finite solution"
    return "has no finite solution or infinitely many, never just one"


def _q_learning(result: Certification) -> str:
    if not result.holds:
        return "is covered by neither Theorem 2.1 nor Theorem 3.1"
    theorem = "Theorem 2.1(i)" if result.all_policies_proper else "Theorem 3.1 with Theorem 2.1(ii)"
    return f"converges to Q* with probability 1 by {theorem}, if the learner meets Assumption 2.1"


@report_of.register
def _certification(result: Certification, rows: int) -> Report:
    word = "lose without bound" if result.model.maximize else "cost infinitely much"
    answers = (
        ("(i) Is some policy proper (sure to reach the goal)?", result.proper_policy_exists),
        (f"(ii) Does every improper policy {word} from some state?", result.improper_policies_diverge),
        ("Are all policies proper?", result.all_policies_proper),
    )
    blocks: list[Block] = [Table(("", ""), [(question, "yes" if answer else "no") for question, answer in answers])]
    if result.trap:
        blocks.append(
            ("No action leaves this trap, so it never reaches the goal: ", *listed(result.trap, len(result.trap)), ".")
        )
    blocks += _cycles(result.cycles, rows)
    blocks.append((f"Bellman's equation {_bellman(result)}. Q-learning {_q_learning(result)}.",))
    return Report((f"{verdict_on(result)}.",), result.holds, blocks + about(result.model))


def model_data(model: Model) -> dict[str, Any]:
    """What the JSON form of every result says about its model."""
    sizes = {"states": len(model.states), "pairs": model.pair_count, "outcomes": model.outcome_count}
    return {"model": sizes | {"maximize": model.maximize}, "notes": list(model.origin.notes)}


def _verdicts(result: Certification) -> dict[str, Any]:
    return {
        "holds": result.holds,
        "proper_policy_exists": result.proper_policy_exists,
        "improper_policies_diverge": result.improper_policies_diverge,
        "all_policies_proper": result.all_policies_proper,
        "trap": list(map(str, result.trap)),
        "cycles": list(map(data_of, result.cycles)),
        "bellman_equation": _bellman(result),
        "q_learning": _q_learning(result),
    }


@data_of.register
def _certification_data(result: Certification) -> dict[str, Any]:
    policy = None if result.proper_policy is None else result.proper_policy.texts()
    return _verdicts(result) | {"proper_policy": policy} | model_data(result.model)


@summary_of.register
def _solution_summary(solution: Solution) -> str:
    return f"{'given policy' if solution.is_policy_given else 'optimal'} values {solution.values!r}"


@report_of.register
def _solution(solution: Solution, rows: int) -> Report:
    model, infinite = solution.model, solution.values.infinite
    aim = f"{'greatest' if model.maximize else 'least'} expected total {cost_word(model)}"
    if solution.discount is not None:
        what = f"expected {cost_word(model)} of the given policy" if solution.is_policy_given else aim
        verdict = f"Solved exactly: the {what} at discount {abridge(solution.discount)}."
    elif solution.is_policy_given:
        verdict = f"Evaluated exactly: the expected total {cost_word(model)} of the given policy."
    elif solution.assumption.holds:
        verdict = f"Solved exactly. Assumption 1.1 holds, so these values are J*, the {aim}."
    else:
        verdict = (
            f"Solved exactly. {verdict_on(solution.assumption)}, so these values are the {aim} among policies that end."
        )

    def row(state: int) -> tuple[Cell, ...]:
        action = "–" if infinite[state] and not solution.is_policy_given else Label(solution.policy.at(state))
        return Label(model.states[state]), Number(solution.values.at(state)), action

    states = np.flatnonzero(~model.is_goal)
    blocks: list[Block] = [Table.cut(("state", "value", "action"), map(row, states[:rows].tolist()), len(states), rows)]
    worst, best = ("inf", "-inf")[:: model.sign]
    if doomed := int(np.count_nonzero(infinite > 0)):
        reason = "the policy may never reach" if solution.is_policy_given else "no policy is sure to reach"
        blocks.append((f"The value is {worst} at {counted(doomed, 'state')}, from which {reason} the goal.",))
    if unbounded := int(np.count_nonzero(infinite < 0)):
        blocks.append(
            (
                f"The value is {best} at {counted(unbounded, 'state')}, "
                "from which a gainful cycle can be repeated at will.",
            )
        )
        blocks += _cycles(solution.cycles, rows)
    return Report((verdict,), None, blocks + about(model))


@data_of.register
def _solution_data(solution: Solution) -> dict[str, Any]:
    return {
        "values": solution.values.texts(),
        "policy": solution.policy.texts(),
        "q_values": solution.q_values.texts(),
        "is_policy_given": solution.is_policy_given,
        "cycles": list(map(data_of, solution.cycles)),
        "discount": None if solution.discount is None else to_text(solution.discount),
        "assumption": _verdicts(solution.assumption) if solution.discount is None else None,
    } | model_data(solution.model)


def _perturbed_cycle(cycle: PerturbedCycle, rows: int) -> Table:
    def moved(state: Name, side: int) -> str:
        names = [name for name, shift in cycle.shifts[state].items() if shift == side]
        return "".join(map(str, listed(names, len(names)))) or "–"

    cells = ((Label(i), Label(u), moved(i, 1), moved(i, -1)) for i, u in cycle.actions.items())
    return Table.cut(("state", "action", "δ more likely", "δ less likely"), cells, len(cycle.actions), rows)


@report_of.register
def _margin(result: Margin, rows: int) -> Report:
    if result.lower is None or result.upper is None:
        why = report_of(result.assumption, rows).blocks
        return Report((f"{verdict_on(result.assumption)}, so there is no margin.",), False, why)
    if result.lower == math.inf:
        why = [("No transition can vanish and no policy can cycle, so every δ > 0 is admissible.",)]
        return Report(("The margin is infinite.",), True, [*why, *about(result.model)])
    facts: Paragraph = ("Lemma 3.5 admits every δ between 0 and the margin, but not the margin itself.",)
    if result.lower != result.upper:
        facts += (f" The proved enclosure is {approximate(Fraction(result.upper - result.lower), 2)} wide.",)
    blocks: list[Block] = [(*facts, " δ₀ is ", Number(result.delta0), ".")]
    if cycle := result.limiting_cycle:
        worse = "raised" if result.model.maximize else "lowered"
        word = cost_word(result.model)
        blocks.append((f"A cycle sets the limit. Its average {word} reaches 0 with each {word} {worse} by δ:",))
        blocks.append(_perturbed_cycle(cycle, rows))
    elif weakest := result.weakest_transition:
        state, action, successor = map(Label, weakest[:3])
        blocks.append(
            ("δ₀ sets the limit: there the transition from ", state, " by ", action, " to ", successor, " vanishes.")
        )
    value = Number(result.lower) if result.lower == result.upper else f"≈{approximate(Fraction(result.lower))}"
    return Report(("The margin is ", value, "."), True, blocks + about(result.model))


@data_of.register
def _margin_data(result: Margin) -> dict[str, Any]:
    weakest, cycle = result.weakest_transition, result.limiting_cycle
    numbers = {"delta0": result.delta0, "lower": result.lower, "upper": result.upper}
    return {
        "holds": result.holds,
        **{name: None if number is None else to_text(number) for name, number in numbers.items()},
        "weakest_transition": weakest
        and dict(zip(weakest._fields, (*map(str, weakest[:3]), to_text(weakest.probability)), strict=True)),
        "limiting_cycle": cycle
        and {
            "actions": by_name(cycle.actions),
            "shifts": by_name(cycle.shifts, lambda row: by_name(row, int)),
        },
        "assumption": _verdicts(result.assumption),
    } | model_data(result.model)


@report_of.register
def _extended(result: ExtendedSolution, rows: int) -> Report:
    cells = ((Label(i), Label(u), Number(q), Number(result.values[i])) for (i, u), q in result.q_values.items())
    table = Table.cut(("state", "action", "Q*_δ", "J*_δ"), cells, result.model.pair_count, rows)
    return Report(("The extended SSP at δ = ", Number(result.delta), ", solved exactly."), None, [table])


@data_of.register
def _extended_data(result: ExtendedSolution) -> dict[str, Any]:
    views = {"values": result.values.texts(), "q_values": result.q_values.texts(), "policy": result.policy.texts()}
    return {"delta": to_text(result.delta)} | views


@report_of.register
def _verification(result: Verification, rows: int) -> Report:
    if not result.accepted:
        return Report((f"Rejected by the rule {result.rule}: {result.reason}.",), False, [])
    model = (
        "That is the model that was given."
        if result.same_model
        else "Pass a model to confirm that it is the one you mean."
    )
    proved = [(f"Coq proves, with no axiom, that {claim}.",) for claim in result.coq]
    return Report(("Accepted.",), True, [(result.claim,), *proved, (model,)])


@data_of.register
def _verification_data(result: Verification) -> dict[str, Any]:
    return vars(result) | {"proved": dict(result.proved)}
