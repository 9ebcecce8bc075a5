import pytest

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
