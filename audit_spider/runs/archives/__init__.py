"""`import`: archived answers in, an ordinary survey run out."""
