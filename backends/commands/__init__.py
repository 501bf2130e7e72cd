"""The commands that talk to a port directly."""
