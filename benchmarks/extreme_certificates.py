"""Certificates of any size, in shapes that would show a deep recursion or a quadratic rule."""


def _certificate(rows, maximize=False, **claims):
    """A row has the actions of a state, and an action has its outcomes: a successor, a probability and a cost."""
    actions = [action for row in rows for action in row]
    columns = zip(*(outcome for action in actions for outcome in action), strict=True)
    model = {
        "maximize": maximize,
        "states": list(range(len(rows))),
        "action_counts": list(map(len, rows)),
        "actions": [name for row in rows for name in range(len(row))],
        "outcome_counts": list(map(len, actions)),
    } | dict(zip(("successors", "probabilities", "costs"), map(list, columns), strict=True))
    return {"format": "exactssp-certificate", "version": 2, "source": {}, "model": model, "claims": claims}


def _values(values, policy, rank, classes=(), descent=None):
    return {
        "given": False,
        "values": values,
        "policy": policy,
        "rank": rank,
        "classes": list(classes),
        "descent": descent,
    }


def _runs(rows, lower, policy, rank):
    """Claims about a model in which each step leads to the state before, and that reaches 0 at the cost `lower`."""
    size, last = len(rows), len(rows) - 1
    sets = {"greatest": True, "target": [0], "avoid": [], "start": [last], "upper": None}
    evidence = {"policy": policy, "rank": rank}
    yield _certificate(rows, values=_values(lower, policy, rank), all_policies_proper={"verdict": True, "rank": rank})
    yield _certificate(rows, reach=sets | evidence | {"counter": None, "lower": ["1"] * size})
    reward = {"target": [0], "start": [last], "lower": lower, "upper": None, "shared": evidence}
    yield _certificate(rows, maximize=True, reward=reward)
    spent = [last - state for state in range(size)]
    counter = {"unit": None, "least": 0, "most": size, "states": list(range(size)), "spent": spent}
    yield _certificate(rows, reach=sets | evidence | {"counter": counter, "lower": ["1"] * size})
    within = ["1"] * min(size, 3) + ["0"] * (size - 3)
    yield _certificate(rows, horizon=sets | {"steps": 2, "scale": None, "lower": within})


def long_chain(size):
    rows = [[], *([[(state, "1", "1")]] for state in range(size))]
    return _runs(rows, list(map(str, range(size + 1))), [0] * (size + 1), list(range(size + 1)))


def many_actions(size):
    return _runs([[], [[(0, "1", "1")]] * size], ["0", "1"], [0, size - 1], [0, 1])


def many_outcomes(size):
    return _runs([[], [[(0, f"1/{size}", "1")] * size]], ["0", "1"], [0, 0], [0, 1])


def many_steps(size):
    question = {"greatest": True, "steps": size, "target": None, "avoid": [], "start": [0]}
    yield _certificate([[[(0, "1", "1")]]], horizon=question | {"scale": 0, "lower": [str(size)], "upper": None})


def _gainful(loops, classes):
    """Each state but the goal, which is last, has one of these actions and a free exit."""
    size = len(loops)
    rows = [*([loop, [(size, "1", "0")]] for loop in loops), []]
    values = _values(["-inf"] * size + ["0"], [1] * size + [0], [1] * size + [0], classes, [0] * (size + 1))
    refutation = {"verdict": False, "classes": classes, "rank": [0] * (size + 1)}
    yield _certificate(rows, improper_policies_diverge=refutation, values=values)


def large_class(size):
    loops = [[((state + step) % size, "1/2", "-1") for step in (-1, 7)] for state in range(size)]
    shares = {"distribution": [f"1/{size}"] * size, "gain": "-1"}
    return _gainful(loops, [{"states": list(range(size)), "actions": [0] * size} | shares])


def many_classes(size):
    classes = [{"states": [state], "actions": [0], "distribution": ["1"], "gain": "-1"} for state in range(size)]
    return _gainful([[(state, "1", "-1")] for state in range(size)], classes)


SHAPES = (long_chain, many_actions, many_outcomes, many_steps, large_class, many_classes)
