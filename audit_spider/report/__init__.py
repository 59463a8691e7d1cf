"""Everything that is written for people or for other programs."""
