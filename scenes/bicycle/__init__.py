"""The Whipple benchmark bicycle, and the two neurons that ride it."""
