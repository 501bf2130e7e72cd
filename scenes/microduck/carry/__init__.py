"""The MicroDuck carrying things, by contact alone."""
