"""Devices in, named axes out."""
