"""Parsers that turn bytes into a document and its problems. Nothing here touches the network."""
