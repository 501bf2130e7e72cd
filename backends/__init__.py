"""Where robots are: the simulator, and devices."""
