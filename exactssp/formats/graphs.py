"""Models as networkx graphs, with one edge for each outcome."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from numbers import Number, Real
from typing import TYPE_CHECKING

from exactssp.core.arrays import Column
from exactssp.core.errors import InputError, quote, quote_all
from exactssp.formats.columns import CHAIN_ACTION, means
from exactssp.formats.posing import model_of
from exactssp.formats.rows import draft_of, tabulate
from exactssp.model import Model, checked
from exactssp.model.draft import Reward
from exactssp.model.objective import DEFAULT_GOAL, Goal, Objective, cost_word
from exactssp.model.transitions import plain_name

if TYPE_CHECKING:
    import networkx

_SOURCE = "the graph"
_FALSE_TEXTS = ("false", "no", "0")
"""Files of graphs often hold every attribute as text."""


def to_networkx(model: Model) -> "networkx.MultiDiGraph":
    """A model as a networkx graph.

    Parameters
    ----------
    model
        The model.

    Returns
    -------
    networkx.MultiDiGraph
        Nodes have `goal`. Each outcome is an edge with `action`, `probability`, and `cost` or `reward`.

    Examples
    --------
    >>> import exactssp
    >>> exactssp.to_networkx(exactssp.example("paper")).edges["1", "2", 0]
    {'action': 'move', 'probability': Fraction(1, 1), 'cost': Fraction(-1, 2)}
    """
    import networkx

    graph, word = networkx.MultiDiGraph(), cost_word(checked(model).maximize)
    graph.add_nodes_from(
        (state, {"goal": end}) for state, end in zip(model.states, model.is_goal.tolist(), strict=True)
    )
    graph.add_edges_from((i, j, {"action": u, "probability": p, word: g}) for i, u, j, p, g in model.rows())
    return graph


def from_networkx(
    graph: "networkx.Graph",
    *,
    goal: Goal = None,
    cost: str | None = None,
    maximize: bool = False,
    strict: bool = False,
    normalize: bool = False,
) -> Model:
    """Build a model from a networkx graph, such as `to_networkx` gives.

    Parameters
    ----------
    graph
        An edge with neither `action` nor `probability` is an action of its own, named by its target. Edges that have
        only a `probability` form the one action of a chain. An undirected edge leads both ways. A node without
        edges that is no goal is a dead end, at which a run stays for ever. Without weights, each edge costs 1.
    goal
        A node, or a list of them. By default, the nodes whose `goal` is true.
    cost
        The attribute of the edges to use, if it is not `cost`, `reward` or `weight`.
    maximize
        Whether that attribute is a reward. It always is if it is called `reward`.
    strict
        Refuse rounded numbers, as in `from_rows`.
    normalize
        Divide each pair's probabilities, or counts, by their sum.

    Returns
    -------
    Model
        Any other number that every edge has is one of its `reward_models`.

    Raises
    ------
    InputError
        If an edge has no cost, or the edges are not a model.

    Examples
    --------
    >>> import exactssp, networkx
    >>> roads = networkx.Graph([("a", "b", {"weight": 2}), ("b", "c", {"weight": 3})])
    >>> exactssp.solve(exactssp.from_networkx(roads, goal="c")).values["a"]
    Fraction(5, 1)
    """
    if not hasattr(graph, "to_directed"):
        raise InputError(f"expected a networkx graph but got {quote(graph)}")
    directed = graph.to_directed(as_view=True)
    edges = list(directed.edges(data=True, keys=True) if graph.is_multigraph() else directed.edges(data=True))
    present = dict.fromkeys(key for *_, data in edges for key in data if key not in ("action", "probability"))
    _refuse_other_probabilities([edge[-1] for edge in edges], [key for key in present if key != cost])
    if cost is None and "cost" in present and "reward" in present:
        raise InputError("the graph has both costs and rewards; choose one with cost=")
    chosen = next((key for key in ("cost", "reward") if key in present), "weight") if cost is None else cost
    counts_steps, notes = cost is None and chosen not in present, []
    if counts_steps:
        if numeric := [key for key in present if any(_is_amount(edge[-1].get(key)) for edge in edges)]:
            raise InputError(
                f"the edges have no 'cost', 'reward' or 'weight'; cost= can choose among {quote_all(numeric)}"
            )
        edges, chosen = [(*edge[:-1], edge[-1] | {"steps": 1}) for edge in edges], "steps"
        notes.append("the edges have no weights, so each costs 1")
    rows: list[tuple[object, ...]] = []
    for state, successor, *key, data in edges:
        if chosen not in data:
            raise InputError(f"the edge from {quote(state)} to {quote(successor)} has no {quote(chosen)}")
        own = (successor, *key) if directed.number_of_edges(state, successor) > 1 else successor
        action = data.get("action", CHAIN_ACTION if "probability" in data else own)
        rows.append((state, action, successor, data.get("probability", 1), data[chosen]))
    table = tabulate(rows, _SOURCE, lambda _: _SOURCE, maximize)
    others = [key for key in present if all(isinstance(edge[-1].get(key), Number) for edge in edges)]
    rewards = {
        str(key): Reward(Column.of_numbers([edge[-1][key] for edge in edges]), key == "reward")
        for key in (chosen, *others)
    }
    marked = tuple(node for node, mark in graph.nodes(data="goal") if mark and str(mark).lower() not in _FALSE_TEXTS)
    draft = draft_of(table._replace(rewards=rewards), list(map(plain_name, graph)))
    draft = replace(
        draft, stated=Objective(marked or (DEFAULT_GOAL,), str(chosen)), notes=tuple(notes), has_dead_ends=True
    )
    return model_of(draft, Objective.of(goal, None, maximize or None), strict=strict, normalize=normalize)


def _is_amount(attribute: object) -> bool:
    return isinstance(attribute, Number) or (isinstance(attribute, str) and attribute.replace(".", "", 1).isdigit())


def _refuse_other_probabilities(edges: Sequence[Mapping[str, object]], keys: Sequence[str]) -> None:
    """Probabilities under another name would be passed over, and chance would be read as choice."""
    if any("probability" in edge for edge in edges):
        return
    for key in keys:
        entries = (edge.get(key) for edge in edges)
        if means(key, "probability") and any(isinstance(x, Real) and 0 < float(x) < 1 for x in entries):
            raise InputError(
                f"{_SOURCE}: if {quote(key)} holds probabilities, call it 'probability'; if not, rename it"
            )
