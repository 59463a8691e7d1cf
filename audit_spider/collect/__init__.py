"""What to ask for: plain async code against any source of evidence."""
