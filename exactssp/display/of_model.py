"""The report on a model."""

from exactssp.display.report import Label, Number, Report, Table, cost_word, listed, report_of, size_of, summary_of
from exactssp.model import Model

summary_of.register(Model, size_of)


@report_of.register
def _model(model: Model, rows: int) -> Report:
    cells = ((Label(i), Label(u), Label(j), Number(p), Number(g)) for i, u, j, p, g in model.rows())
    table = Table.cut(("state", "action", "next", "probability", cost_word(model)), cells, model.outcome_count, rows)
    goals = ("Goal: ", *listed(model.goals, len(model.goals)), ".", *(f" Note: {note}." for note in model.origin.notes))
    return Report((f"The model has {size_of(model)}.",), None, [table, goals])
