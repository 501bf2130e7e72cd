"""A Franka Emika Panda that carries an unknown payload."""
