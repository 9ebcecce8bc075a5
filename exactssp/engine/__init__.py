"""The exact solver. It works on numbered states and always minimizes; see docs/architecture.md."""
