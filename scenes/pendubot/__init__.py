"""The pendubot of DFKI's RealAI leaderboard."""
