"""Stepping a scene in MuJoCo."""
