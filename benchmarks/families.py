"""Large models of any size, as DRN files with decimal probabilities. State 0 is initial and the last is the goal.

A family yields each state's actions, and an action is a cost with a list of (successor, chance in thousandths).
"""

import itertools
import math
import random
from collections import Counter

STEPS = ((0, 1), (1, 0), (0, -1), (-1, 0))


def _slippery(side, cost, is_wall=lambda x, y: False, slips=((0, 800), (1, 100), (-1, 100))):
    def target(x, y, step):
        to_x, to_y = x + STEPS[step % 4][0], y + STEPS[step % 4][1]
        is_open = 0 <= to_x < side and 0 <= to_y < side and not is_wall(to_x, to_y)
        return to_x * side + to_y if is_open else x * side + y

    for x, y in (divmod(state, side) for state in range(side * side - 1)):
        price = cost(x, y)
        yield [(price, [(target(x, y, step + turn), chance) for turn, chance in slips]) for step in range(4)]


def grid(size, rng):
    """A slippery grid with random costs, from one corner to the other."""
    return _slippery(math.isqrt(size), lambda x, y: rng.randint(1, 9))


def rooms(size, rng):
    """A slippery grid of rooms with narrow doors, at a cost of 1 a step."""
    side = math.isqrt(size)

    def is_wall(x, y):
        return max(x, y) < side - 2 and ((x % 25 == 12 and y % 25 != 3) or (y % 25 == 12 and x % 25 != 20))

    return _slippery(side, lambda x, y: 1, is_wall)


def mixed_grid(size, rng):
    """A slippery grid on which circling pays, so that Assumption 1.1 fails."""
    return _slippery(math.isqrt(size), lambda x, y: rng.randint(-4, 5))


def scattered(size, rng):
    """Three actions with three successors anywhere, and a chance of one in fifty to end."""
    for _ in range(size - 1):
        shares = (rng.randint(100, 400) for _ in range(3))
        yield [
            (
                rng.randint(1, 20),
                [(size - 1, 20), *((rng.randrange(size - 1), part) for part in (share, 300, 680 - share))],
            )
            for share in shares
        ]


def scattered_floats(size, rng):
    """Like `scattered`, but every cost and chance is a different double."""
    for _ in range(size - 1):
        actions = []
        for _ in range(3):
            weights = {size - 1: 0.03, **{rng.randrange(size - 1): rng.random() for _ in range(3)}}
            actions.append(
                (1 + 19 * rng.random(), [(to, 1000 * x / sum(weights.values())) for to, x in weights.items()])
            )
        yield actions


def rare_exits(size, rng):
    """Two actions with two successors anywhere. Only one state in a thousand can end."""
    for state in range(size - 1):
        exit_at = size - 1 if state % 1000 == 999 else None
        yield [
            (rng.randint(1, 9), [(rng.randrange(size - 1), 400), (exit_at or rng.randrange(size - 1), 600)])
            for _ in range(2)
        ]


def _two_queues(size, actions):
    side = math.isqrt(size)

    def number(first, second):
        return side * side - 1 - (min(max(first, 0), side - 1) * side + min(max(second, 0), side - 1))

    for first, second in (divmod(state, side) for state in range(side * side - 1, 0, -1)):
        yield [
            (cost, [(number(first + one, second + two), chance) for one, two, chance in moves])
            for cost, moves in actions(first, second)
        ]


def queues(size, rng):
    """One server chooses between two queues at load 0.92, until both are empty."""
    arrivals = [(1, 0, 240), (0, 1, 240)]
    return _two_queues(size, lambda a, b: [(2 * a + b, [*arrivals, (*served, 520)]) for served in ((-1, 0), (0, -1))])


def tandem(size, rng):
    """Two queues in a row. The first server can work fast, at a price."""

    def actions(first, second):
        for price, rate in ((0, 250), (30, 400)):
            passed = (-1, 1) if first else (0, 0)
            yield first + second + price, [(1, 0, 220), (*passed, rate), (0, -1, 330), (0, 0, 450 - rate)]

    return _two_queues(size, actions)


def three_queues(size, rng):
    """One server chooses among three queues at load 0.85, until all are empty."""
    side = round(size ** (1 / 3))

    def number(lengths, queue, change):
        changed = [min(max(length + change * (k == queue), 0), side - 1) for k, length in enumerate(lengths)]
        return side**3 - 1 - (changed[0] * side + changed[1]) * side - changed[2]

    for lengths in list(itertools.product(reversed(range(side)), repeat=3))[:-1]:
        cost = 3 * lengths[0] + 2 * lengths[1] + lengths[2]
        arrivals = [(number(lengths, queue, 1), chance) for queue, chance in enumerate((120, 150, 190))]
        yield [(cost, [*arrivals, (number(lengths, queue, -1), 540)]) for queue in range(3)]


def drifting(size, rng):
    """A walk on a grid with random costs that can be steered only a little, from one corner to the other."""
    slips = ((0, 280), (1, 250), (-1, 250), (2, 220))
    return _slippery(math.isqrt(size), lambda x, y: rng.randint(1, 9), slips=slips)


def write_drn(path, family, size, seed=0):
    """Returns the number of states."""
    blocks, choices = [], 1
    for state, actions in enumerate(family(size, random.Random(seed))):
        lines = [f"state {state} [0]{'' if state else ' init'}\n"]
        for action, (cost, outcomes) in enumerate(actions):
            merged = Counter()
            for successor, chance in outcomes:
                merged[successor] += chance
            lines.append(f"\taction {action} [{cost}]\n")
            lines += (f"\t\t{successor} : {chance / 1000}\n" for successor, chance in sorted(merged.items()))
        blocks.append("".join(lines))
        choices += len(actions)
    goal = len(blocks)
    with path.open("w", encoding="ascii") as file:
        file.write(f"@type: MDP\n@parameters\n\n@reward_models\ncost\n@nr_states\n{goal + 1}\n")
        file.write(f"@nr_choices\n{choices}\n@model\n")
        file.writelines(blocks)
        file.write(f"state {goal} [0] goal\n\taction 0 [0]\n\t\t{goal} : 1\n")
    return goal + 1
