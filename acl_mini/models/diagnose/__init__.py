"""Finding out why bytes differ: which operator, by which fault, in which step."""
