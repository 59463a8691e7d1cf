"""Whole jobs: a run from its list to its exit code, and the work done on run files."""
