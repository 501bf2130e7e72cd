"""The control loop, its process, trials and scoring."""
