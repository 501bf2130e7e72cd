"""MicroDuck: a 737 g biped that walks, and carries things in its beak."""
