"""Time the margin against `certify` on a large mixed-sign grid, and the exact number on a ring.

python -m benchmarks.margin
"""

import random
from fractions import Fraction

import exactssp
from benchmarks.suite import timed

MOVES = {"E": (1, 0), "N": (0, 1), "W": (-1, 0), "S": (0, -1)}


def mixed_grid(size: int, seed: int) -> exactssp.Model:
    """A slippery grid in which one cell in seven pays a little, so that a cycle sets the margin."""
    rng, rows = random.Random(seed), []
    for x in range(size):
        for y in range(size):
            cost = Fraction(-1, 100) if (x + 3 * y) % 7 == 0 else Fraction(rng.randint(8, 16), 100)
            for name, (dx, dy) in MOVES.items():
                for (mx, my), probability in (((dx, dy), "3/5"), ((dy, dx), "1/5"), ((-dy, -dx), "1/5")):
                    rows.append(((x, y), name, ((x + mx) % size, (y + my) % size), probability, cost))
    return exactssp.from_rows(rows, goal=(0, 1))


def ring(size: int, seed: int) -> exactssp.Model:
    """One class of `size` states, each of which may also leave."""
    rng, rows = random.Random(seed), []
    for state in range(size):
        forward, cost = Fraction(rng.randint(3, 7), 10), Fraction(rng.randint(-5, 12), 100)
        rows.append((state, "exit", "goal", 1, 0))
        rows.append((state, "walk", (state + 1) % size, forward, cost))
        rows.append((state, "walk", rng.choice([s for s in range(size) if s != (state + 1) % size]), 1 - forward, cost))
    return exactssp.from_rows(rows)


def main() -> None:
    exactssp.margin(mixed_grid(56, 0))  # loads the compiled kernels
    for seed in (1, 2, 3):
        model = mixed_grid(100, seed)
        certify_seconds, _ = timed(exactssp.certify, model)
        seconds, result = timed(exactssp.margin, model)
        assert result.limiting_cycle is not None
        assert exactssp.verify(result.certificate).accepted
        print(
            f"grid {seed}: certify {certify_seconds:.2f} s, margin {seconds:.2f} s, "
            f"ratio {seconds / certify_seconds:.1f}, limiting class {len(result.limiting_cycle.actions)} states"
        )
    for seed in (1, 2, 3):
        result = exactssp.margin(ring(30, seed))
        seconds, degree = timed(lambda found: (found.exact, found.minimal_polynomial.degree())[1], result)
        print(f"ring {seed}: exact in {seconds:.2f} s, degree {degree}, {len(result.limiting_cycle.actions)} states")


if __name__ == "__main__":
    main()
