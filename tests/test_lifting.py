"""Lifting by each source of digits, and its parts, against elimination in fractions."""

import random
from contextlib import nullcontext
from fractions import Fraction

import numpy as np
import pytest
from gmpy2 import invert, mpq, mpz

from exactssp.core.arrays import Index, objects, starts
from exactssp.core.double_words import multiply_add
from exactssp.core.kernel import Account, kernel
from exactssp.linalg import dense_elimination, digits, digits_by_factors, digits_by_inverse, factoring, lifting
from exactssp.linalg.arithmetic import PRIME_LIMIT
from exactssp.linalg.digits import prime_below
from exactssp.linalg.integer_system import IntegerSystem
from exactssp.linalg.reconstruction import _likely_denominator
from exactssp.linalg.unrolling import Unrolling
from tests import brute_force

PRIME = prime_below(PRIME_LIMIT, 0)


@pytest.fixture(params=["factors", "inverse"])
def source(request, monkeypatch):
    """Make `lift` take one source of digits. Gives its first prime."""
    monkeypatch.setattr(Account, "always_compiles", True)
    if request.param == "factors":
        return PRIME
    monkeypatch.setattr(digits_by_factors, "is_compiled", lambda _: nullcontext(False))
    monkeypatch.setattr(digits_by_factors, "DigitsByFactors", None)
    return prime_below(digits_by_inverse._PRIME_LIMIT, 0)


def system_of(rows, diagonal, constants):
    """`rows` has a list of columns with their weights for each equation."""
    column, weight = zip(*(entry for row in rows for entry in row), strict=True)
    numbers = [objects(map(mpz, part)) for part in (weight, diagonal)]
    if max(diagonal) < 2**60:
        numbers = [part.astype(np.int64) for part in numbers]
    return IntegerSystem(starts(list(map(len, rows))), np.array(column, Index), *numbers, objects(map(mpz, constants)))


def random_equations(rng, size, length, bits, constant_bits):
    """With loops, repeated columns, weights of 0, and rows of very different lengths of numbers."""
    rows = []
    for _ in range(size):
        own_bits = rng.choice([bits, bits, 2])
        rows.append([(rng.randrange(size), rng.getrandbits(own_bits)) for _ in range(rng.randint(1, length))])
    diagonal = [sum(weight for _, weight in row) + rng.randint(1, 9) for row in rows]
    return rows, diagonal, [rng.randint(-(2**constant_bits), 2**constant_bits) for _ in rows]


def in_fractions(rows, diagonal, constants):
    matrix = [[Fraction(diagonal[i] * (i == j)) for j in range(len(rows))] for i in range(len(rows))]
    for i, row in enumerate(rows):
        for j, weight in row:
            matrix[i][j] -= weight
    return brute_force.solve_dense(matrix, constants)


def check_lifting(*equations):
    numerators, denominator = lifting.lift(system_of(*equations))
    assert [mpq(top, denominator) for top in numerators] == in_fractions(*equations)
    assert {type(top) for top in numerators} == {mpz}  # Python's own integers would be several times as slow


def check_by_substitution(rows, diagonal, constants):
    numerators, denominator = lifting.lift(system_of(rows, diagonal, constants))
    assert denominator > 0
    for i, row in enumerate(rows):
        assert diagonal[i] * numerators[i] - sum(w * numerators[j] for j, w in row) == constants[i] * denominator


@pytest.mark.parametrize("bits", [1, 7, 22, 49, 50, 57, 63, 64, 260])
def test_lifting_agrees_with_fractions(source, monkeypatch, bits):
    monkeypatch.setattr(lifting, "_FIRST_WORK", 0)
    monkeypatch.setattr(digits, "_DIGITS_AT_ONCE", 20)
    for seed in range(12):
        rng = random.Random(seed)
        monkeypatch.setattr(lifting, "_WORK_AT_ONCE", rng.choice([0, 10**7]))
        check_lifting(*random_equations(rng, rng.randint(2, 12), 4, bits, rng.choice([0, 50, 62, 900])))


@pytest.mark.parametrize(("size", "length", "bits"), [(300, 4, 6), (90, 30, 60), (70, 200, 5)])
def test_larger_solutions_satisfy_their_equations(source, size, length, bits):
    check_by_substitution(*random_equations(random.Random(size), size, length, bits, 9))


def test_a_row_whose_carry_outgrows_a_word(monkeypatch):
    monkeypatch.setattr(Account, "always_compiles", True)
    rows = [[(1, PRIME**2 - 1)] * 200_000, [(2, 3)], [(0, 1)]]
    check_by_substitution(rows, [200_000 * PRIME**2, 7, 2], [1, -2, 3])
    assert not digits_by_inverse.suits(system_of(rows, [200_000 * PRIME**2, 7, 2], [1, -2, 3]))


def test_lifting_moves_on_from_a_prime_that_divides_the_determinant(source):
    check_lifting([[(1, 1)], [(0, 1)]], [source + 1, 1], [1, 0])


def test_weights_that_are_multiples_of_the_prime_are_not_divided_by(source):
    rows = [[((k + 1) % 6, source * (1 + k))] for k in range(6)]
    equations = rows, [7 * source + 1] * 6, [1, 0, 0, 5, 0, 0]
    check_lifting(*equations)
    assert set(Unrolling(system_of(*equations), source)._steps[1]) == {7 * source + 1}  # the divisors


def ring(size, width):
    rng = random.Random(size)
    rows = [[((k + 1) % size, rng.randint(50, 60)), ((k - rng.randint(1, width)) % size, 30)] for k in range(size)]
    return rows, [100] * size, [rng.randint(1, 9) for _ in rows]


def test_a_band_needs_no_more_seeds_than_it_is_wide():
    assert len(Unrolling(system_of(*ring(300, 5)), PRIME).seeds) <= 6


def test_unrolling_extends_a_denominator_that_serves_only_the_seeds():
    """The constants make the seed 0, so its denominator says nothing about the others."""
    rows, diagonal = [[((k + 1) % 5, 2)] for k in range(5)], [3] * 5
    [seed] = Unrolling(system_of(rows, diagonal, [0] * 5), PRIME).seeds
    constants = np.roll([0, 2, -3, 2, -3], seed).tolist()
    unrolling, expected = (
        Unrolling(system_of(rows, diagonal, constants), PRIME),
        in_fractions(rows, diagonal, constants),
    )
    assert expected[seed] == 0
    numerators, denominator = unrolling.numerators(objects([mpz(0)]), mpz(1), mpz(10**9))
    assert [mpq(top, denominator) for top in numerators] == expected
    assert unrolling.numerators(objects([mpz(1)]), mpz(1), mpz(2)) is None


def test_a_wrong_candidate_is_not_accepted(source, monkeypatch):
    """Without the demand for a surprise, any residue passes for a fraction. Only the size bound stands in its way."""
    monkeypatch.setattr(lifting, "_FIRST_WORK", 0)
    monkeypatch.setattr(lifting, "_WORK_PER_BIT_TRIED", 0)
    true_fractions, offered = lifting.fractions_of, []

    def any_fractions(digits, base, denominator):
        offered.append(len(digits))
        residues = objects(sum(int(d) * mpz(base) ** k for k, d in enumerate(column)) for column in digits.T)
        return true_fractions(digits, base, denominator) or (residues * denominator, denominator)

    monkeypatch.setattr(lifting, "fractions_of", any_fractions)
    check_lifting(*random_equations(random.Random(0), 12, 5, 30, 9))
    assert len(offered) > 6


@kernel()
def _multiply_add(words):
    return multiply_add(words[0], words[1], words[2], words[3])


def test_double_words_are_the_same_compiled():
    rng = random.Random(0)
    for _ in range(500):
        high, rest = rng.randint(-(2**61), 2**61), [-(2**63), -1, 0, 1, 2**63 - 1, rng.getrandbits(63)]
        low, left, right = rng.choices(rest, k=3)
        words = np.array([high, low, left, right])
        for found in (_multiply_add._run_compiled([words]), _multiply_add._run_interpreted([words])):
            assert found[0] * 2**64 + found[1] % 2**64 == high * 2**64 + low % 2**64 + left * right


@pytest.mark.parametrize("is_compiled", [False, True])
def test_an_elimination_that_ends_in_a_full_matrix(monkeypatch, is_compiled):
    monkeypatch.setattr(Account, "always_compiles", is_compiled)
    monkeypatch.setattr(dense_elimination, "_WORK_PER_CALL", 10**4)
    rows, diagonal, constants = random_equations(random.Random(1), 70, 60, 5, 9)
    system, matrix = system_of(rows, diagonal, constants), np.diag(diagonal)
    for i, row in enumerate(rows):
        for j, weight in row:
            matrix[i, j] -= weight
    floats = system.factors(system.weight * 1.0, system.leak * 1.0)
    assert floats._dense_work >= factoring._SMALLEST_TAIL**3 // 2
    assert floats.solve(np.array(constants, float)) == pytest.approx(np.linalg.solve(matrix, constants), rel=1e-9)
    residues = system.factors(system.weight, system.leak, PRIME).solve(np.array(constants) % PRIME)
    assert not ((matrix.astype(object) @ residues.astype(object) - constants) % PRIME).any()


def test_a_short_fraction_is_recovered_from_its_residue():
    rng = random.Random(0)
    for _ in range(300):
        modulus = mpz(PRIME) ** rng.choice([2, 3, 10, 20, 21, 22, 40, 90])
        room = modulus.bit_length() - rng.choice([40, 80])
        top_bits = rng.randint(1, room - 8)
        top, bottom = rng.choice([-1, 1]) * (rng.getrandbits(top_bits) | 1), 2 + rng.getrandbits(room - top_bits)
        expected = Fraction(top, bottom).denominator
        assert _likely_denominator(top * invert(bottom, modulus) % modulus, modulus) == (
            expected if expected > 1 else None
        )
