"""Real robots on a serial port: for each bus a pure codec and a thin driver."""
