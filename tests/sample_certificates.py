"""Seeded certificates of one claim each, for comparing checkers. Some have forms that exactssp does not write."""

import copy
import itertools
import random
from functools import cache

import networkx

import exactssp
from exactssp import checker
from tests.models import ending_model, random_model


def _model(seed):
    return ending_model(seed) if seed % 3 else random_model(seed)


def _claim(certificate, name):
    return certificate | {"claims": {name: certificate["claims"][name]}}


def assumptions(seed):
    certificate = exactssp.certify(random_model(seed)).certificate
    return [_claim(certificate, name) for name in certificate["claims"]]


def values(seed):
    model = _model(seed)
    for result, name in ((exactssp.solve(model), "values"), (exactssp.enclose(model), "enclosure")):
        certificate = _claim(result.certificate, name)
        yield certificate
        given = copy.deepcopy(certificate)
        given["claims"][name].get("shared", given["claims"][name])["given"] = True
        if exactssp.verify(given).accepted:
            yield given


def discounted(seed):
    model = _model(seed)
    for policy in (None, exactssp.solve(model, discount="1/2").policy):
        yield exactssp.solve(model, discount="2/3", policy=policy).certificate
        yield exactssp.enclose(model, discount="2/3", policy=policy).certificate


def _classes(model):
    """The states and actions of each class of each policy, with every state after one of its successors."""
    for policy in itertools.product(*(range(count or 1) for count in model.action_counts)):
        pairs = model.chosen_pairs(model.states, list(policy))
        graph = networkx.DiGraph((model.owner[pair], state) for pair in pairs for state in model.successors[pair])
        for component in networkx.attracting_components(graph):
            states = tuple(networkx.bfs_tree(graph.subgraph(component), min(component), reverse=True))
            yield states, tuple(policy[state] for state in states)


def overlapping_classes(seed):
    """Every step gains 1, and every class among the unbounded states is listed."""
    models = (random_model(1000 * seed + attempt, costs=(-1,), maximize=False) for attempt in itertools.count())
    certificates = (_claim(exactssp.solve(model).certificate, "values") for model in models)
    certificate = next(found for found in certificates if found["claims"]["values"]["classes"])
    claim = certificate["claims"]["values"]
    for number, (states, actions) in enumerate(sorted(set(_classes(checker.Model(certificate["model"], 2))))):
        if all(claim["values"][state] == "-inf" for state in states):
            evidence = {"potential": ["0"] * len(states)} if number % 2 else {"distribution": None, "gain": "-1"}
            claim["classes"].append({"states": list(states), "actions": list(actions)} | evidence)
    return [certificate | {"version": 2}]


def _answers(seed, costs, *templates):
    """Each template is a property with places for the direction, the target, what to avoid and the reward."""
    rng, model = random.Random(seed), random_model(seed, costs=costs, maximize=False)
    target, avoid = (
        " | ".join(["false", *(f'"{state}"' for state in model.states if rng.random() < share)]) for share in (0.4, 0.1)
    )
    for template, best, tolerance in itertools.product(templates, ("min", "max"), (None, "1/100")):
        text = template.format(best=best, target=f"({target})", avoid=f"({avoid})", reward=model.reward_models[0])
        [answer] = exactssp.check(model, f"filter(max, {text})", tolerance=tolerance).values()
        yield answer.certificate


def _in_either_direction(certificates, seed):
    """Claims whose numbers have the user's sign hold whether the model maximizes or not."""
    return [certificate | {"model": certificate["model"] | {"maximize": seed % 4 == 0}} for certificate in certificates]


def reach(seed):
    window = f"[{1 + seed % 2},{seed % 5 + 1}]" if seed % 3 else ">=2"
    bounds = ["", window, '^{{rew{{"{reward}"}}' + window + "}}"][seed % 2 :: 1 + (seed % 2 == 0)]
    templates = ["P{best}=? [!{avoid} U" + bound + " {target}]" for bound in bounds]
    return _in_either_direction(list(_answers(seed, ("1/2", 0, 1, "3/2"), *templates))[seed % 2 :: 2], seed)


def reward(seed):
    return _answers(seed, (-2, -1, 0, 1, 2), "R{best}=? [F {target}]")


def _rounded(certificate, scale):
    """The same claim with the tightest bounds that rounding to so many binary places gives."""
    claim = certificate["claims"]["horizon"] | {"scale": scale}
    target = set(claim["target"] or ())
    model = checker.stopped_at(checker.Model(certificate["model"], 2), target | set(claim["avoid"]))
    for key in ("lower", "upper"):
        best = max if claim["greatest"] else min
        tops, bottom = checker.induct(model, target, claim["steps"], best, scale, rounds_up=key == "upper")
        claim[key] = [f"{top}/{bottom}" for top in tops]
    return certificate | {"claims": {"horizon": claim}}


def horizon(seed):
    steps = str(seed % 6)
    templates = "P{best}=? [!{avoid} U<=" + steps + " {target}]", "R{best}=? [C<=" + steps + "]"
    exact = _in_either_direction(list(_answers(seed, (-2, "1/3", 0, 1), *templates))[::2], seed)
    return [_rounded(certificate, seed % 5) for certificate in exact] if seed % 3 == 1 else exact


KINDS = {
    samples.__name__: (samples, theorem_count)
    for samples, theorem_count in (
        (assumptions, 6),
        (values, 10),
        (overlapping_classes, 1),
        (discounted, 4),
        (reach, 2),
        (reward, 2),
        (horizon, 2),
    )
}
"""How to make each kind from a seed, and how many different theorems the first 24 seeds give."""


@cache
def certificates_of(kind):
    """Those of the first 24 seeds. Tests share them, so copy one before changing it."""
    return [certificate for seed in range(24) for certificate in KINDS[kind][0](seed)]
