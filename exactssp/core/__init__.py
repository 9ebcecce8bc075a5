"""What every other part stands on: errors, exact numbers, array types and compiled loops."""
