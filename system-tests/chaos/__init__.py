"""Runs replicated services under load and faults, and checks docs/reference/guarantees.md."""
