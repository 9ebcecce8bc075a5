"""The development in Coq as one text, and running Coq on such a text."""

import re
import shutil
import subprocess
import tempfile
from collections.abc import Iterable, Sequence
from importlib import resources
from pathlib import Path

from exactssp.core import progress
from exactssp.core.errors import BudgetError, InputError

MOST_SECONDS = 600
_NO_AXIOM = "Closed under the global context"
_REQUIRE = re.compile(r"(?m)^From ExactSSP Require (Import|Export)([\w\s]+)\.")


def sources(folder: str, suffix: str) -> dict[str, str]:
    """The text of each such file in a folder of the development, by its name without the suffix."""
    files = (resources.files("exactssp") / "proofs" / "coq" / folder).iterdir()
    texts = {file.name: file.read_text(encoding="utf-8") for file in files if file.name.endswith(suffix)}
    return {name.removesuffix(suffix): texts[name] for name in sorted(texts)}


def with_requirements(names: Iterable[str]) -> list[str]:
    """These files and all that they require, each after its requirements."""
    texts, ordered = sources(".", ".v"), list[str]()

    def add(name: str) -> None:
        if name not in ordered:
            for _, required in _REQUIRE.findall(texts[name]):
                for other in required.split():
                    add(other)
            ordered.append(name)

    for name in names:
        add(name)
    return ordered


def as_modules(names: Iterable[str]) -> str:
    """Each file as a module of its name, so that one text can hold them all."""
    texts = sources(".", ".v")
    modules = ("Module {0}.\n{1}End {0}.\n".format(name, _REQUIRE.sub(r"\1\2.", texts[name])) for name in names)
    return "\n".join(['Set Warnings "-require-in-module".', *modules])


def library(names: Iterable[str]) -> str:
    """These files as one text that needs only Coq's standard library."""
    return as_modules(with_requirements(names))


def declared(pattern: str, names: Iterable[str]) -> list[str]:
    """The full name of whatever the pattern's group finds in these files."""
    texts = sources(".", ".v")
    return [f"{name}.{found}" for name in names for found in re.findall(pattern, texts[name])]


def ask_for_axioms(names: Sequence[str]) -> str:
    """One question about all these theorems, since each question takes Coq long."""
    mentions = "".join(f"let one := @{name} in\n  " for name in names)
    return f"Definition all_theorems :=\n  {mentions}tt.\nPrint Assumptions all_theorems.\n"


def found_no_axiom(output: str) -> bool:
    """Whether that is Coq's answer to its last question. An earlier one may have been about other theorems."""
    return output.rstrip().endswith(_NO_AXIOM)


def run(text: str) -> str | None:
    """Why Coq does not accept a text that ends with `ask_for_axioms`, or finds an axiom. None if all is well."""
    if (compiler := shutil.which("coqc")) is None:
        raise InputError("coqc was not found; install Coq 8.16, for instance with: apt install coq")
    progress.report("running Coq")
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "Certificate.v").write_text(text, encoding="utf-8")
        try:
            done = subprocess.run(
                [compiler, "-q", "-noglob", "Certificate.v"],
                cwd=folder,
                capture_output=True,
                text=True,
                timeout=MOST_SECONDS,
                check=False,
            )
        except subprocess.TimeoutExpired:
            raise BudgetError(f"Coq did not finish in {MOST_SECONDS} seconds") from None
    if done.returncode < 0 or re.search("Stack overflow|Out of memory", done.stderr):
        raise BudgetError("Coq ran out of memory")
    if done.returncode == 0 and found_no_axiom(done.stdout):
        return None
    return " ".join((done.stderr or done.stdout).split())[:300]
