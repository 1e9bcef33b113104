"""Lets a Turboprop that runs tasks as processes build each ImageSpec as a Python environment."""
