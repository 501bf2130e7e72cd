"""A Skydio X2 quadrotor."""
