"""Learning policies. Nothing else imports PyTorch."""
