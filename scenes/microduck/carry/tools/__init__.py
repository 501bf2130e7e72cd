"""Things that start in the beak: a clamped bar, three rackets and a spoon."""
