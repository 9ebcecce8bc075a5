"""Benchmarks, and the check of published answers. docs/performance.md says how to run them."""
