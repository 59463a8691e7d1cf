"""The records, vocabularies and settings that every other package shares."""
