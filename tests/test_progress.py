"""Progress shows where someone watches, leaves nothing behind, and can be received or turned off."""

import os
import sys
import textwrap
import threading

import nbclient
import nbformat
import pytest

import exactssp
from exactssp.core import progress, progress_line
from exactssp.linalg import lifting
from tests.models import grid

PAPER = exactssp.example("paper")


@pytest.fixture(autouse=True)
def default_setting(monkeypatch):
    monkeypatch.delenv("EXACTSSP_PROGRESS", raising=False)


def fractions(work, stage):
    reports = []
    with exactssp.show_progress(reports.append):
        work()
    return [report.fraction for report in reports if stage in report.stage and report.fraction is not None]


def test_replays_and_lifting_say_how_much_is_done(monkeypatch):
    monkeypatch.setattr(lifting, "_WORK_AT_ONCE", 0)
    assert fractions(lambda: exactssp.replay(PAPER, steps=1024, checks=False), "replaying") == [0, 0.25, 0.5, 0.75]
    done = fractions(lambda: exactssp.solve(grid(12)), "coupled states")
    assert done[0] == 0
    assert 0.6 < done[-1] < 1


def test_a_receiver_can_end_the_work():
    def stop(report):
        raise TimeoutError(report.stage)

    with pytest.raises(TimeoutError), exactssp.show_progress(stop):
        exactssp.solve(PAPER)
    assert exactssp.solve(PAPER).is_policy_proper
    with pytest.raises(exactssp.InputError, match="function or None"):
        exactssp.show_progress(False)


@pytest.mark.skipif(os.name != "posix", reason="needs a pseudo-terminal")
def test_a_terminal_shows_one_line_and_is_left_blank(monkeypatch):
    screen, terminal = os.openpty()

    @progress.watched
    def work():
        progress.report("counting", 0.5)
        seen = b""
        while b"50% counting" not in seen:
            seen += os.read(screen, 4096)
        raise TimeoutError

    with open(terminal, "w") as stream, monkeypatch.context() as patch:
        patch.setattr(sys, "stderr", stream)
        patch.setattr(progress_line, "QUIET_SECONDS", 1000)
        exactssp.solve(PAPER)
        stream.write("quiet")
        stream.flush()
        assert os.read(screen, 4096) == b"quiet"
        patch.setattr(progress_line, "QUIET_SECONDS", 0)
        with pytest.raises(TimeoutError):
            work()
        rest = b""
        while b" " * len("[##########----------] 50% counting") not in rest:
            rest += os.read(screen, 4096)
        assert b"\n" not in rest
        patch.setenv("EXACTSSP_PROGRESS", "0")
        assert progress_line.screen() is None
    os.close(screen)


def test_nothing_runs_where_nobody_watches(monkeypatch):
    count, alone = progress.watched(threading.active_count), threading.active_count()
    assert count() == alone
    monkeypatch.setattr(progress, "screen", object)
    assert progress.watched(count)() == alone + 1
    with exactssp.show_progress(None):
        assert count() == alone


@pytest.mark.filterwarnings("ignore::DeprecationWarning", "ignore::ResourceWarning")
def test_a_notebook_shows_the_line_and_takes_it_back():
    source = """
        import time, exactssp
        def rows():
            time.sleep(1.5)
            yield "s", "go", "goal", 1, 1
        model = exactssp.from_rows(rows())
    """
    shown = []

    class Client(nbclient.NotebookClient):
        def process_message(self, message, cell, cell_index):
            shown.append(message["content"].get("data", {}).get("text/plain", ""))
            return super().process_message(message, cell, cell_index)

    notebook = Client(nbformat.v4.new_notebook(cells=[nbformat.v4.new_code_cell(textwrap.dedent(source))])).execute()
    assert any(" s: " in text for text in shown)
    assert [output.data for output in notebook.cells[0].outputs] == [{}]
