"""Evidence in, a parsed view of one domain out. Nothing here touches the network or a clock."""
