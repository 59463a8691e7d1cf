"""Bytes in, a document and its problems out. Nothing here touches the network."""
