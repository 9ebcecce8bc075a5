"""Q-learning and value set iteration, replayed and checked step by step."""
