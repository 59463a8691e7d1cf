"""Whole tools beside the audit. Each has its own command."""
