"""Fixtures of the stored formats: what one build left behind, for every later one to finish."""
