"""Files as people save them, and bytes that are no file at all."""

import gzip
import json
import random
import subprocess
import sys
from fractions import Fraction

import pytest

import exactssp
from tests.test_sources import EXPLICIT

CLEAN = "state,action,next,probability,cost\nété,go,家,0.25,1.5\nété,go,goal,0.75,2\n家,go,goal,1,-3\n"
SEMICOLONS = CLEAN.replace(",", ";").replace(".", ",")
SAVED = {
    "byte-order mark": "\ufeff" + CLEAN,
    "CRLF": CLEAN.replace("\n", "\r\n"),
    "CR": CLEAN.replace("\n", "\r"),
    "decimal commas": SEMICOLONS,
    "tabs": CLEAN.replace(",", "\t"),
    "capitals": CLEAN.replace("state,action", "State,ACTION"),
    "column order": "\n".join(",".join(line.split(",")[::-1]) for line in CLEAN.split()),
    "spaces": CLEAN.replace(",", " , "),
    "empty rows": CLEAN.replace("\n", "\n,,,,\n\n"),
    "title": "My model;;;;\n\n" + SEMICOLONS,
    "percentages": CLEAN.replace("0.25", "25%").replace("0.75", "75 %"),
    "quotes": "\n".join('"' + line.replace(",", '","') + '"' for line in CLEAN.split()),
    "minus sign": CLEAN.replace("-", "−"),
    "empty column": CLEAN.replace("\n", ",\n"),
}


@pytest.mark.parametrize("way", SAVED)
def test_csv_as_people_save_it(write, way):
    assert list(exactssp.load(write("a.csv", SAVED[way])).rows()) == list(exactssp.load(write("b.csv", CLEAN)).rows())


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        *((CLEAN.replace("0.25", date), "date") for date in ("04-Jan", "1/4/2027", "2027-01-04", "01. Apr")),
        (CLEAN.encode("utf-16"), "UTF-8"),
        (CLEAN.replace("家", "b").encode("cp1252"), "UTF-8"),
        (CLEAN.replace("1.5", '"1,500"').replace("0.25", "1/4").replace("0.75", "3/4"), "1,500"),
        (CLEAN.replace("0.75", "0.74"), "sum to 99/100"),
        (CLEAN.replace("1.5", "1e999999999"), "exponent"),
        (CLEAN.replace("1.5", "9" * 100_001), "longer than"),
    ],
    ids=range(10),
)
def test_what_is_ambiguous_names_its_cause(write, content, cause):
    with pytest.raises(exactssp.InputError, match=cause):
        exactssp.load(write("a.csv", content))


def test_a_state_that_looks_mistyped_is_pointed_out(write):
    assert not exactssp.load(write("a.csv", CLEAN)).origin.notes
    assert "'été' and 'Été'" in exactssp.load(write("a.csv", CLEAN + "Été,stop,goal,1,0\n")).origin.notes[0]


@pytest.mark.parametrize("third", [1 / 3, "0.333333333", "0.33333333333333331"])
def test_rounded_thirds(third):
    rows = [("s", "go", "goal", third, cost) for cost in (0, 1, 1)]
    model = exactssp.from_rows(rows)
    assert exactssp.solve(model).values["s"] == Fraction(2, 3)
    assert len(model.origin.notes) == 1
    with pytest.raises(exactssp.InputError):
        exactssp.from_rows(rows, strict=True)


def test_rounding_never_drops_a_transition_or_touches_exact_rows():
    rare = exactssp.from_rows([("s", "go", "goal", 1e-30, 0), ("s", "go", "s", 1.0, 1)])
    assert exactssp.certify(rare).proper_policy_exists
    exact = exactssp.from_rows([("s", "go", "goal", "0.333333333", 1), ("s", "go", "goal", "0.666666667", 0)])
    assert (exactssp.solve(exact).values["s"], exact.origin.notes) == (Fraction(333333333, 10**9), ())


def mutated(data, rng):
    pieces = [b"", b"\n", b",", b" ", b"-", b"0", b"9" * 30, b"/0", b"1e99", b"\xff", b"\0", b'"', b"[", b"{", b"null"]
    for _ in range(rng.randint(1, 3)):
        start, other = rng.randrange(len(data) + 1), rng.randrange(len(data) + 1)
        piece = rng.choice([*pieces, data[other : other + 20], rng.randbytes(2)])
        data = data[:start] + piece + data[start + rng.choice([0, 1, 1, 4, 20]) :]
    return data


@pytest.mark.parametrize(
    "name",
    ["m.csv", "m.json", "m.drn", "m.csv.gz", "m.drn.xz", "family.csv", "t.jsonl", "policy.csv", *EXPLICIT["prism"]],
)
def test_any_bytes_give_a_result_or_our_error(write, tmp_path, name):
    model, rng = exactssp.example("machine"), random.Random(name)
    for file, text in EXPLICIT["prism"].items():
        write(file, text)
    for file in ("m.csv", "m.json", "m.drn", "m.csv.gz", "m.drn.xz"):
        exactssp.save(model, tmp_path / file)
    exactssp.save_trace(exactssp.sample(model, 4, delay=2, q0=1, stepsize="n^-0.6"), tmp_path / "t.jsonl")
    write("family.csv", CLEAN.replace("0.25", "p^2").replace("0.75", "(1 - p)*(1 + p)") + 'p,parameter,"(0, 1]",,\n')
    write("policy.csv", "state,action\n" + "".join(f"{i},{u}\n" for i, u in exactssp.solve(model).policy.items()))
    read = {
        "family.csv": exactssp.load_parametric,
        "t.jsonl": lambda path: exactssp.load_trace(path, model),
        "policy.csv": lambda path: exactssp.load_policy(path, model),
        **dict.fromkeys(EXPLICIT["prism"], lambda _: exactssp.load(tmp_path / "m.tra", cost="time")),
    }.get(name, exactssp.load)
    read(tmp_path / name)
    clean, refused = (tmp_path / name).read_bytes(), 0
    for _ in range(400):
        try:
            read(write(name, mutated(clean, rng)))
        except exactssp.InputError:
            refused += 1
    assert refused > 50


@pytest.mark.skipif(sys.platform != "linux", reason="caps memory with setrlimit")
def test_input_past_a_limit_is_refused_under_a_memory_cap(write):
    drn = "@type: MDP\n@reward_models\nc\n@nr_states\n199999999\n@nr_choices\n1\n@model\nstate 0 [0] goal\n"
    model = {"format": "exactssp-model", "version": 1, "states": "NESTED", "goals": [], "outcomes": []}
    bomb = write("bomb.csv.gz", gzip.compress(bytes(2**24)) * 200)
    large = write("large.csv", CLEAN)
    with large.open("ab") as file:
        file.truncate(2**33)
    files = [
        bomb,
        large,
        write("many.drn", drn),
        write("deep.json", json.dumps(model).replace('"NESTED"', "[" * 10**6)),
    ]
    code = (
        "import resource, sys; from exactssp.cli import main; resource.setrlimit(resource.RLIMIT_DATA, (2**31, 2**31));"
        "print([main(['solve', path]) for path in sys.argv[2:]], main(['verify', sys.argv[1]]))"
    )
    command = [sys.executable, "-c", code, str(files[-1]), *map(str, files)]
    assert subprocess.run(command, capture_output=True, text=True, timeout=120, check=True).stdout == "[2, 2, 2, 2] 2\n"
