"""The run file. All SQL lives here."""
