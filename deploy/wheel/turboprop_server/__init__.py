"""Turboprop as a wheel. The folder `home` beside this file holds the package and its Java."""
