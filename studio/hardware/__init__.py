"""Real robots as plain data and maths: rigs, calibration, reports. No port is opened here."""
