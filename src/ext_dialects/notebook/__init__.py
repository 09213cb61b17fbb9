"""Graphs of IR and diffs of passes, which Jupyter shows as pictures and in colour."""

from .graphs import Graph, graph
from .steps import Changes, Step, changes

__all__ = ["Changes", "Graph", "Step", "changes", "graph"]
