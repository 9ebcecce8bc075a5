"""The checker that is extracted from the rules in Coq: built once from the shipped sources, cached, and run."""

import hashlib
import json
import os
import platform
import shutil
import subprocess
import tempfile
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from subprocess import DEVNULL, PIPE
from typing import IO, NamedTuple

from exactssp.certificates import coq
from exactssp.core import progress
from exactssp.core.errors import BudgetError, InputError

INSTALL = "apt install coq ocaml-nox ocaml-findlib libzarith-ocaml-dev"
_PROGRAM = "checker"
_ACCEPTED, _REJECTED, _MALFORMED, _OUT_OF_MEMORY, _NOT_COVERED = 0, 1, 2, 3, 5


class Verdict(NamedTuple):
    """What the extracted checker has proved, in words, or else why it rejects."""

    theorems: tuple[str, ...] = ()
    failure: str | None = None


def _sources() -> dict[str, str]:
    """The files of a build. Coq gets the development as one, and is asked what each check's theorem assumes."""
    names = [name for name in coq.sources(".", ".v") if not name.startswith(("Examples", "Extract"))]
    checks = coq.declared(r"Definition (check_\w+)", names)
    questions = coq.ask_for_axioms([f"{name.replace('.check_', '.')}_sound" for name in checks])
    extraction = f'{coq.as_modules(["Extract"])}Import Extract.\nExtraction "proved.ml" {" ".join(checks)}.\n'
    driver = coq.sources("driver", ".ml") | coq.sources("driver/claims", ".ml")
    development = coq.library(names) + questions + extraction
    return {"Development.v": development} | {f"{name}.ml": text for name, text in driver.items()}


def missing_tool() -> str | None:
    """The first thing that a build needs and this machine lacks."""
    for tool in ("coqc", "ocamlfind", "ocamlopt"):
        if shutil.which(tool) is None:
            return tool
    # Coq brings Zarith along, but not the archive that programs are linked with.
    found = subprocess.run(["ocamlfind", "query", "zarith"], capture_output=True, text=True, check=False)
    return None if found.returncode == 0 and Path(found.stdout.strip(), "zarith.cmxa").exists() else "zarith.cmxa"


def _step(folder: Path, *command: str) -> str:
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True, check=False)
    if done.returncode:
        raise InputError(f"{command[0]} could not build the extracted checker: {' '.join(done.stderr.split())[-300:]}")
    return done.stdout


def _build(sources: dict[str, str], folder: Path) -> None:
    for name, text in sources.items():
        (folder / name).write_text(text, encoding="utf-8")
    answers = _step(folder, "coqc", "-q", "-noglob", "Development.v")
    if not coq.found_no_axiom(answers):
        raise InputError("the extracted checker was not built, since a proof of its soundness rests on an axiom")
    compiler = ("ocamlfind", "ocamlopt", "-package", "zarith", "-linkpkg", "-w", "-a", "-inline", "100")
    readers = [name for name in sources if name.endswith(".ml") and name != "main.ml"]
    in_order = _step(folder, "ocamlfind", "ocamldep", "-sort", *readers).split()
    _step(folder, *compiler, "proved.mli", "proved.ml", *in_order, "main.ml", "-o", _PROGRAM)


def _keep(build: Path, folder: Path) -> None:
    """Each file appears whole, and the executable last, so that no other process finds half a build."""
    with tempfile.TemporaryDirectory(dir=folder) as nearby:
        for name in ("Development.v", "Development.vo", "proved.ml", _PROGRAM):
            Path(shutil.copy(build / name, nearby)).replace(folder / name)


def program() -> Path:
    """The checker's executable. The user's cache keeps one for each version of the sources."""
    sources = _sources()
    digest = hashlib.sha256(repr((platform.system(), platform.machine(), sources)).encode()).hexdigest()[:16]
    cache = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache", "exactssp").absolute()
    folder = cache / f"extracted-{digest}"
    if (executable := folder / _PROGRAM).exists():
        return executable
    if (tool := missing_tool()) is not None:
        raise InputError(
            f"the extracted checker is built with Coq 8.16, OCaml 4.13 or later and Zarith, but {tool} was not found; "
            f"install them, for instance with: {INSTALL}"
        )
    progress.report("building the extracted checker")
    try:
        folder.mkdir(parents=True, exist_ok=True)
        # Nothing would ever clear the cache of a build that was cut short, so it is made elsewhere.
        with tempfile.TemporaryDirectory() as draft:
            _build(sources, Path(draft))
            _keep(Path(draft), folder)
    except OSError as error:
        raise InputError(
            f"{cache}: cannot keep the extracted checker there ({error.strerror}); set XDG_CACHE_HOME to another folder"
        ) from None
    return executable


@contextmanager
def started(content: bytes) -> Iterator[Callable[[], Verdict]]:
    """Run the checker on the content of a certificate file while the block runs. The function waits for its verdict."""
    executable = program()
    if not (encoding := json.detect_encoding(content)).startswith("utf-8"):  # checker.py reads UTF-16 and UTF-32 too
        content = content.decode(encoding, errors="replace").encode()
    try:
        process = subprocess.Popen([executable], stdin=PIPE, stdout=PIPE, stderr=DEVNULL)
    except OSError as error:
        raise InputError(f"{executable}: cannot run it ({error.strerror}); delete it to have it built again") from None
    assert process.stdout is not None
    feeder, output = threading.Thread(target=_feed, args=(process.stdin, content)), process.stdout

    def verdict() -> Verdict:
        progress.report("running the extracted checker")
        answer = output.read().decode(errors="replace")
        return _verdict(process.wait(), answer.strip().partition(": ")[2])

    with process:
        feeder.start()
        try:
            yield verdict
        finally:
            process.kill()
            feeder.join()


def _feed(pipe: IO[bytes], content: bytes) -> None:
    # One write, since a thread that wakes for each piece waits each time for the interpreter's lock.
    with suppress(OSError), pipe:  # if the checker stops early, its status says why
        pipe.write(content)


def run(content: bytes) -> Verdict:
    """The verdict on the content of a certificate file."""
    with started(content) as verdict:
        return verdict()


def _verdict(status: int, details: str) -> Verdict:
    if status == _ACCEPTED and details:
        return Verdict(tuple(details.splitlines()))
    if status == _REJECTED and details:
        return Verdict(failure=f"the extracted checker finds the rule {details} broken")
    if status == _MALFORMED and details:
        return Verdict(failure=f"the extracted checker cannot read it: {details}")
    if status == _NOT_COVERED:
        raise InputError(f"Coq does not cover {details}, so the extracted checker gives no verdict on this certificate")
    if status == _OUT_OF_MEMORY:
        raise BudgetError("the extracted checker ran out of memory")
    raise BudgetError(f"the extracted checker stopped without a verdict, with the status {status}")
