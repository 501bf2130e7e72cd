"""How the walking policy is made."""
