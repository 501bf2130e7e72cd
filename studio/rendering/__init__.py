"""Pictures, with no Qt."""
