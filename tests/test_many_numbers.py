"""Long tables of numbers are read in arrays, and made exact on demand. They must give what reading one by one gives."""

import math
import pickle
import random
from contextlib import contextmanager
from fractions import Fraction

import numpy as np
import pytest
from gmpy2 import mpq

import exactssp
from exactssp.core import lazy_numbers
from exactssp.core.arrays import Column, starts
from exactssp.core.errors import InputError
from exactssp.core.lazy_numbers import Estimated
from exactssp.core.rationals import ExactVector, Rationals
from exactssp.formats import drn, drn_scan, posing
from exactssp.model import costs, laws
from exactssp.model.decimals import decimals_in
from exactssp.model.ordinary_laws import read_ordinary_rows
from exactssp.model.rounding import PrintedDouble, as_written, simple_fraction
from exactssp.model.simple_fractions import NONE, confirmed, suggest_denominators
from exactssp.solvers.bellman import slacks
from exactssp.solvers.problem import Problem
from exactssp.solvers.screening import screen, slack_signs

PRINTERS = {
    "float": float,
    "float32": np.float32,
    "widened": lambda x: float(np.float32(x)),
    "text": repr,
    "six places": "{:.6f}".format,
    "printed": lambda x: PrintedDouble(repr(x)),
    "printed in 10": lambda x: PrintedDouble(f"{x:.10g}"),
    "printed in 14": lambda x: PrintedDouble(f"{x:.14g}"),
    "saved by numpy": "{:.18e}".format,
    "ten places": lambda x: PrintedDouble(f"{x:.10f}"),
    "printed in 18": lambda x: PrintedDouble(f"{x:.17E}"),
}


@contextmanager
def reading(*, at_once):
    with pytest.MonkeyPatch.context() as patch:
        for module in (costs, laws, drn):
            patch.setattr(module, "FEWEST_AT_ONCE", 1 if at_once else math.inf)
        patch.setattr(posing, "_MOST_NUMBERS_TO_COMPARE", 0)
        yield


def refuse(position, reason):
    raise InputError(f"{position}: {reason}")


def both_ways(read):
    results = []
    for at_once in (True, False):
        with reading(at_once=at_once):
            try:
                results.append(read())
            except InputError as error:
                results.append(str(error))
    return results


def check_radii(table):
    assert isinstance(table, Estimated)
    for entry, estimate, radius in zip(table, table.estimates.tolist(), table.radii.tolist(), strict=True):
        assert abs(entry - mpq(estimate)) <= mpq(radius)
        assert radius > 0 or entry == 0


def random_law(rng):
    size = rng.choice([1, 2, 2, 3, 4, 5, 60])
    weights = rng.choice(
        [
            [rng.random() ** rng.choice([1, 1, 1, 40, 900]) for _ in range(size)] + [rng.random()],
            [math.exp(-((k - rng.random()) ** 2) / 2) for k in range(-12, 12)],
            [rng.randint(0, 9) for _ in range(size)] + [1],
            [rng.randint(0, 999) for _ in range(size)] + [1],
            [weight := rng.random(), weight, weight * (1 + 2**-52), rng.random() / 2],
            [part := rng.randint(1, 9999), 10_000 - part],
            [part := rng.randint(1, 2**20), 2**20 - part],
        ]
    )
    return [weight / sum(weights) for weight in weights] + [1 - 0.7 - 0.3] * (rng.random() < 0.02)


def random_cost(rng):
    return rng.choice([1, -1]) * rng.choice(
        [
            rng.random(),
            rng.random() * 10.0 ** rng.randint(-30, 20),
            rng.randint(0, 9999) / rng.randint(1, 999),
            rng.random() + 1e6 - 1e6,
            round(rng.random() * 100, rng.randint(0, 13)),
            1 + 2.0 ** -rng.randint(1, 52),
            2.0 ** rng.randint(-40, 40),
        ]
    )


@pytest.mark.parametrize("printer", PRINTERS)
def test_laws(printer):
    rng, rows = random.Random(printer), []
    while len(rows) < 400:
        row = [PRINTERS[printer](p) for p in random_law(rng)]
        one, other = both_ways(lambda row=row: laws.read_laws(Column.of(row), starts([len(row)]), refuse, strict=True))
        assert one == other if isinstance(other, str) else one.probability.tolist() == other.probability.tolist()
        try:
            laws.read_laws(Column.of(row), starts([len(row)]), refuse, strict=False)
        except InputError:
            continue
        rows += [row] * rng.choice([1, 1, 2])
    raw, start = Column.of([p for row in rows for p in row]), starts(list(map(len, rows)))
    many, few = both_ways(lambda: laws.read_laws(raw, start, refuse, strict=False))
    check_radii(many.probability.table)
    assert (many.probability.tolist(), many.note) == (few.probability.tolist(), few.note)
    assert many.noise == pytest.approx(few.noise, rel=1e-9, abs=0)


@pytest.mark.parametrize("gap", [0, 1, 2, 3, 10, 1421, 1422, 10**7, 10**12])
def test_sums_near_each_limit(gap):
    rng = random.Random(gap)
    for kind in (str, PrintedDouble) * 40:
        short = rng.randrange(10**8, 10**9) * 10**7
        parts = [short, rng.randrange(10**16, 4 * 10**16)]
        parts.append(10**17 - sum(parts) + rng.choice([gap, -gap]))
        raw = Column.of([kind(f"0.{part:017}".rstrip("0")) for part in parts])
        many, few = both_ways(lambda raw=raw: laws.read_laws(raw, starts([3]), refuse, strict=False))
        if isinstance(few, str):
            assert many == few
        else:
            check_radii(many.probability.table)
            assert (many.probability.tolist(), many.note) == (few.probability.tolist(), few.note)


@pytest.mark.parametrize("printer", PRINTERS)
@pytest.mark.parametrize("terms", [1, 2])
def test_costs(printer, terms):
    rng = random.Random(printer)
    numbers = [[PRINTERS[printer](random_cost(rng)) for _ in range(terms)] for _ in range(1500)]
    raw = Column.of_numbers([*(costs.Terms(tuple(row)) if terms > 1 else row[0] for row in numbers), 0, "1/3"])
    (many, note), (few, same_note) = both_ways(lambda: costs.read_costs(raw, "cost", refuse, strict=False))
    check_radii(many.values.table)
    assert (many.values.tolist(), note) == (few.values.tolist(), same_note)
    assert many.noise[:, many.values.index] == pytest.approx(few.noise[:, few.values.index], rel=1e-9, abs=0)


@pytest.mark.parametrize("kind", [str, PrintedDouble])
def test_only_plain_decimals_are_read_at_once(kind):
    rng = random.Random(0)
    texts = ["".join(rng.choices("0001239..e-+E /", k=rng.randint(0, 7))) for _ in range(6000)] + ["0." + "0" * 12]
    texts += ["1\n2", "\u0661", "0." + "9" * 19, "0." + "1" * 20, "1e-400", "1e-401", "0.25\0", "0." + "0" * 50]
    decimals = decimals_in(list(map(kind, texts)))
    values = decimals.values()
    check_radii(values)
    for entry in np.flatnonzero(decimals.is_plain).tolist():
        value, digits, last_place, slop = as_written(kind(texts[entry]))
        assert (value, digits, slop) == (values[entry], decimals.digits[entry], decimals.slop[entry])
        assert last_place == pytest.approx(decimals.last_place[entry], rel=1e-12, abs=0)
    assert decimals.is_plain[-8:].tolist() == [False, False, True, False, True, False, False, False]
    assert decimals.is_plain.sum() > 500


@pytest.mark.parametrize("radius", [2.0**-51, 5e-11, 5e-7])
def test_simple_fractions_are_neither_overlooked_nor_made_up(radius):
    rng, texts = random.Random(0), []
    for _ in range(2000):
        bottom = rng.randint(2, math.isqrt(int(1e-3 / (2 * radius))) + 2)
        value = mpq(rng.randint(1, bottom), bottom) + mpq(radius * rng.choice([-1.01, -0.99, 0.3, 1, 1e4]))
        texts.append(f"{round(value * 10**18)}e-18")
    decimals, radii = decimals_in(texts), np.full(len(texts), radius)
    values = decimals.values()
    suggested = suggest_denominators(values.estimates, radii)
    found = confirmed(decimals, np.arange(len(texts)), values.estimates, radii, suggested)
    for entry, value in enumerate(values):
        fraction = simple_fraction(value, radius)
        assert fraction is None or suggested[entry] != NONE
        assert not found.is_sure[entry] or fraction == mpq(int(found.numerators[entry]), int(suggested[entry]))
    assert found.is_sure.sum() > 600
    assert (suggested == NONE).sum() > 200


@pytest.mark.parametrize("printer", ["float", "float32", "saved by numpy", "printed in 10"])
def test_counts_and_tails_are_read_at_once(printer):
    rng = random.Random(0)
    weights = [[rng.randint(1, 12) for _ in range(4)] for _ in range(100)]
    weights += [[math.exp(-((k - rng.random()) ** 2) / 2) for k in range(-4, 12)] for _ in range(100)]
    raw = Column.of([PRINTERS[printer](x / sum(row)) for row in weights for x in row])
    is_read = read_ordinary_rows(raw, starts(list(map(len, weights))), strict=False).is_read
    assert min(is_read[:100].sum(), is_read[100:].sum()) > 80


def test_arithmetic_keeps_its_radii():
    rng = random.Random(0)
    numbers = [random_cost(rng) % 1e15 for _ in range(300)] + [1e-320, 0.0]
    left = Column(np.arange(302), decimals_in(numbers).values())
    right = Column(np.arange(302), decimals_in([-math.nextafter(x, rng.choice([0, x])) for x in numbers]).values())
    pairs = list(zip(left.table, right.table, strict=True))
    cases = [
        (lazy_numbers.sums(left, right), [x + y for x, y in pairs]),
        (lazy_numbers.times(left, mpq(-2, 3)).table, [x * mpq(-2, 3) for x, _ in pairs]),
        (lazy_numbers.plus(left, -left[0]).table, [x - left[0] for x, _ in pairs]),
        (lazy_numbers.joined(left.table, [mpq(1, 10**400)]), [*left.table, mpq(1, 10**400)]),
        (
            lazy_numbers.weighted_sums(starts([300, 2]), left, right),
            [sum(x * y for x, y in pairs[:300]), -left[300] * -right[300]],
        ),
    ]
    for table, expected in cases:
        check_radii(table)
        assert list(table) == expected
        assert lazy_numbers.table_signs(table).tolist() == [(x > 0) - (x < 0) for x in expected]
    assert lazy_numbers.joined(left.table, [mpq(10**400)])[-1] == 10**400


def write_random_drn(path, printer, size):
    rng, lines = random.Random(0), [f"@type: MDP\n@reward_models\nc other\n@nr_states\n{size + 1}\n@model"]
    for state in range(size):
        lines.append(f"state {state} [{printer(rng.random())}, 0] // a [comment]")
        for action in "ab":
            lines.append(f"action {action} [{printer(rng.random() - 0.6)}, 1]")
            weights = {target: rng.random() for target in [*rng.sample(range(size), 2), size]}
            lines += (f"{target} : {printer(weight / sum(weights.values()))}" for target, weight in weights.items())
    path.write_text("\n".join([*lines, f"state {size} goal", "action a", f"{size} : 1"]))
    return path


def check_bounds_without_exact_numbers(folder, printer, size, discount=None):
    path = write_random_drn(folder / "floats.drn", printer, size)
    many, few = both_ways(lambda: exactssp.load(path, cost="c", maximize=True))
    bounds = exactssp.enclose(many, discount=discount)
    assert "optimal" in str(bounds)
    assert "_entries" not in vars(many.probability.table) | vars(many.cost.table)
    assert (many, many.origin.notes) == (few, few.origin.notes)
    assert exactssp.verify(bounds.certificate, few).accepted
    return many


@pytest.mark.parametrize("printer", [repr, "{:.10g}".format])
@pytest.mark.parametrize("discount", [None, "0.99"])
def test_a_file_of_floats(tmp_path, printer, discount):
    model = check_bounds_without_exact_numbers(tmp_path, printer, 150, discount)
    copy = pickle.loads(pickle.dumps(model))
    assert copy == model
    assert set(copy.retarget(cost="other").cost.table) == {1}


@pytest.mark.parametrize("printer", [repr, "{:.10g}".format])
@pytest.mark.parametrize("is_copied", [False, True])
def test_estimates_never_decide_a_near_tie(tmp_path, printer, is_copied):
    with reading(at_once=True):
        model = exactssp.load(write_random_drn(tmp_path / "m.drn", printer, 30), cost="c")
    problem, values = Problem.of(model), exactssp.solve(model).values
    assert problem.fixed_probabilities[1] is not None
    problem = pickle.loads(pickle.dumps(problem)) if is_copied else problem
    for nudge in (0, Fraction(1, 10**18), Fraction(1, 10**13)):
        numbers = [mpq(values[state] + nudge * (state % 3)) for state in model.states]
        potential = ExactVector(np.arange(len(numbers)), Rationals.of(numbers))
        exact, (slack, error, unit) = slacks(problem, potential), screen(problem, potential)
        assert all(abs(exact[pair] / unit - int(slack[pair])) <= int(error[pair]) for pair in range(len(slack)))
        assert slack_signs(problem, potential).tolist() == exact.signs().tolist()


def test_an_error_among_many_numbers_names_its_line(tmp_path):
    path = write_random_drn(tmp_path / "m.drn", repr, 30)
    lines = path.read_text().splitlines()
    for number, old, new in ((52, "[", "[x"), (53, " : ", " : x"), (53, " : 0.", " : 1."), (52, ", 1]", "]")):
        changed = [line.replace(old, new) if k == number else line for k, line in enumerate(lines)]
        assert changed != lines
        path.write_text("\n".join(changed))
        many, few = both_ways(lambda: exactssp.load(path, cost="c"))
        assert many == few
        assert f"line {number + 1}" in many or f"line {number + 2}" in many


def test_probabilities_that_never_repeat_are_not_compared(tmp_path, monkeypatch):
    path = write_random_drn(tmp_path / "m.drn", repr, 30)
    path.write_text(path.read_text().replace("30 : 1", "30 : 0.5\n30 : 0.5"))
    compared = exactssp.load(path, cost="c")
    monkeypatch.setattr(drn_scan, "_SAMPLE", 8)
    assert exactssp.load(path, cost="c") == compared
    assert [len(drn.read(path).probability.table), compared.outcome_count] == [182, 180]


@pytest.mark.parametrize("ending", [b"\r\n", b"\r", b" \t\n"])
def test_line_endings_among_many_numbers(tmp_path, ending):
    path = write_random_drn(tmp_path / "m.drn", repr, 30)
    clean = exactssp.load(path, cost="c")
    path.write_bytes(path.read_bytes().replace(b"\n", ending))
    assert both_ways(lambda: exactssp.load(path, cost="c")) == [clean, clean]


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("count", [2, 8, 9, 17])
def test_sums_that_overflow_are_no_laws(count):
    raw, start = Column.of([1.0] * count), starts([count])
    many, few = both_ways(lambda: laws.read_laws(raw, start, refuse, strict=False, normalize=True))
    assert many.probability.tolist() == few.probability.tolist() == [mpq(1, count)] * count
