"""Control methods that serve more than one scene."""
