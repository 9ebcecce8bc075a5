"""Have the checker that is extracted from Coq accept the certificate of each model and property, and time it.

python -m benchmarks.extracted FOLDER [NAME ...] [--enclose STATES] [--shapes SIZE]
"""

import argparse
import json
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

import exactssp
from benchmarks import families
from benchmarks.extreme_certificates import SHAPES
from benchmarks.suite import queries, timed
from exactssp import checker
from exactssp.certificates import extracted
from exactssp.certificates.document import Certificate


def race(name: str, certificate: Certificate, scratch: Path) -> bool:
    """Each checker is a process of its own, which starts from the file."""
    path, seconds, statuses = scratch / "certificate.json", [], []
    exactssp.save_certificate(certificate, path)
    for command in ([sys.executable, "-I", "-S", checker.__file__, path], [extracted.program()]):
        with path.open("rb") as file:
            time, done = timed(subprocess.run, command, stdin=file, capture_output=True, check=False)
        seconds.append(time)
        statuses.append(done.returncode)
    verdict = "NOT ACCEPTED" if any(statuses) else "accepted"
    print(
        f"{name:40}{len(certificate['model']['states']):>10,}{seconds[0]:12.2f}{seconds[1]:12.2f}  {verdict}",
        flush=True,
    )
    return not any(statuses)


def property_certificates(folder: Path, names: tuple[str, ...] | str) -> Iterator[tuple[str, Certificate]]:
    for listing in sorted(folder.rglob("answers.json")):
        for row in json.loads(listing.read_text(encoding="utf-8")):
            if "files" in row and row["files"][0].startswith(names):
                files = [listing.parent / name for name in row["files"]]
                answers = exactssp.check(*files, constants=row["constants"], names=list(row["values"]))
                for name in row["values"]:
                    yield f"{files[0].name.split('.')[0]} {name}", answers[name].certificate


def main() -> bool:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("names", nargs="*", help="only the models whose names start like this")
    parser.add_argument("--enclose", type=int, metavar="STATES", help="also an enclosure of a grid of this size")
    parser.add_argument("--shapes", type=int, metavar="SIZE", help="also so many states, actions, outcomes and so on")
    options, results = parser.parse_args(), []
    names = tuple(options.names) or ""
    print(f"{'model':40}{'states':>10}{'checker.py':>12}{'extracted':>12}")
    with tempfile.TemporaryDirectory() as scratch:
        for query in queries(options.folder):
            if query.name.startswith(names):
                certificate = exactssp.solve(exactssp.load(query.path, **query.options)).certificate
                results.append(race(query.name, certificate, Path(scratch)))
        for name, certificate in property_certificates(options.folder, names):
            results.append(race(name, certificate, Path(scratch)))
        for shape in SHAPES if options.shapes else ():
            for certificate in shape(options.shapes):
                results.append(race(f"{shape.__name__} {[*certificate['claims']][-1]}", certificate, Path(scratch)))
        if options.enclose:
            families.write_drn(grid := Path(scratch, "grid.drn"), families.grid, options.enclose)
            results.append(race("grid, enclosed", exactssp.enclose(exactssp.load(grid)).certificate, Path(scratch)))
    return bool(results) and all(results)


if __name__ == "__main__":
    sys.exit(not main())
