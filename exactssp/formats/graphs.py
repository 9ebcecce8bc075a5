"""Models as networkx graphs, with one edge for each outcome."""

from importlib import import_module
from typing import Any

from exactssp.core.errors import InputError, quote
from exactssp.formats.rows import DEFAULT_GOAL, model_of_source
from exactssp.model import Model, Name, checked


def to_networkx(model: Model) -> Any:
    """A `MultiDiGraph`. Nodes have `goal`, and edges have `action`, `probability`, and `cost` or `reward`."""
    graph = import_module("networkx").MultiDiGraph()
    graph.add_nodes_from(
        (state, {"goal": end}) for state, end in zip(checked(model).states, model.is_goal.tolist(), strict=True)
    )
    word = "reward" if model.maximize else "cost"
    graph.add_edges_from((i, j, {"action": u, "probability": p, word: g}) for i, u, j, p, g in model.rows())
    return graph


def from_networkx(
    graph: Any, *, goal: Name | list[Name] = None, cost: str | None = None, maximize: bool = False, strict: bool = False
) -> Model:
    """The reverse of `to_networkx`. `cost` names the attribute to use if it is not `cost`, `reward` or `weight`.

    An edge with neither `action` nor `probability` is an action of its own, named by its target. Edges that have only
    a `probability` form the one action of a chain. An undirected edge leads both ways.
    """
    if not hasattr(graph, "to_directed"):
        raise InputError(f"expected a networkx graph but got {quote(graph)}")
    directed, rows = graph.to_directed(as_view=True), []
    if cost is None:
        present = {key for *_, data in directed.edges(data=True) for key in data}
        if {"cost", "reward"} <= present:
            raise InputError("the graph has both costs and rewards; choose one with cost=")
        cost = next((key for key in ("cost", "reward") if key in present), "weight")
    for state, successor, *key, data in directed.edges(data=True, **{"keys": True} if graph.is_multigraph() else {}):
        if cost not in data:
            raise InputError(f"the edge from {quote(state)} to {quote(successor)} has no {quote(cost)}")
        own = (successor, *key) if directed.number_of_edges(state, successor) > 1 else successor
        action = data.get("action", "go" if "probability" in data else own)
        rows.append((state, action, successor, data.get("probability", 1), data[cost]))
    if goal is None:
        goal = [node for node, is_goal in graph.nodes(data="goal") if is_goal] or DEFAULT_GOAL
    maximize = maximize or cost == "reward"
    return model_of_source(rows, "the graph", goal, maximize, strict=strict, states=list(graph))
