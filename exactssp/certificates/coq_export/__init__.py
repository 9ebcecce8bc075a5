"""A certificate as a Coq file that proves its claims for that very model. It holds numbers and no user's name."""
