"""The questions that users ask. Each has one frozen result in the user's names, and one certificate."""
