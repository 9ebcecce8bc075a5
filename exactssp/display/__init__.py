"""Models and results as text, HTML and JSON data."""

from importlib import import_module
from typing import Any

from exactssp.display.markup import render as render_html
from exactssp.display.report import DEFAULT_ROWS, Report, data_of, report_of, summary_of


def _register(result: object) -> None:
    """Each layer's reports live in the module of its name, so that showing a result imports no other layer."""
    import_module(f"{__name__}.of_{type(result).__module__.split('.')[1]}")


def describe(result: object, rows: int = DEFAULT_ROWS) -> Report:
    """The report on a model or result, with at most `rows` rows in each table."""
    _register(result)
    return report_of(result, rows)


def one_line(result: object) -> str:
    """What `repr` gives."""
    _register(result)
    return f"<{type(result).__name__}: {summary_of(result).removesuffix('.')}>"


def plain_text(result: object, rows: int = DEFAULT_ROWS) -> str:
    """What `print` gives."""
    from exactssp.display.text import render

    return render(describe(result, rows))


def html(result: object, rows: int = DEFAULT_ROWS) -> str:
    """What a notebook shows."""
    return render_html(describe(result, rows))


def json_data(result: object) -> dict[str, Any]:
    """What `--json` gives."""
    _register(result)
    return data_of(result)
