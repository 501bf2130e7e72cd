"""Runs on disk. This package knows arrays and files, and nothing of robots."""
