"""One folder a robot: its model, controllers and rules."""
