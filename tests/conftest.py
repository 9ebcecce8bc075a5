import pytest

from exactssp.certificates import coq, extracted
from exactssp.cli import main


@pytest.fixture
def run(capsys):
    """Run a command line in this process: its status, output and error output."""

    def call(*arguments):
        try:
            status = main(list(map(str, arguments)))
        except SystemExit as stop:
            status = stop.code
        return status, *capsys.readouterr()

    return call


@pytest.fixture
def write(tmp_path):
    """Make a file from text or bytes."""

    def make(name, content):
        path = tmp_path / name
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return path

    return make


@pytest.fixture(scope="session")
def coq_build(pytestconfig, tmp_path_factory):
    """The folder of the compiled Coq development and the extracted checker. Pytest's cache keeps it between runs."""
    if (tool := extracted.missing_tool()) is not None:
        pytest.skip(f"{tool} is not installed ({extracted.INSTALL})")
    cache = pytestconfig.cache.mkdir("coq") if hasattr(pytestconfig, "cache") else tmp_path_factory.mktemp("coq")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("XDG_CACHE_HOME", str(cache))
        return extracted.program().parent


@pytest.fixture
def built(coq_build, monkeypatch):
    """Both routes use that build: the extracted checker is not looked for, and proofs load the compiled files."""
    monkeypatch.setattr(extracted, "program", lambda: coq_build / "checker")
    monkeypatch.setenv("COQPATH", str(coq_build))
    monkeypatch.setattr(coq, "library", lambda _: "Require Import Development.\n")
