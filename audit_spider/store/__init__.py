"""The run file. All SQL that writes lives here."""
