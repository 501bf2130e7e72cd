"""A single pendulum: the smallest example of identification."""
