"""Analyses on sympy and networkx. Importing this layer is slow, so the others load it on demand."""
