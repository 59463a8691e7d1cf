"""What to ask for: plain async code against the Fetcher protocol."""
