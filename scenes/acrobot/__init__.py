"""The acrobot: the pendubot's double pendulum, driven at the elbow."""
