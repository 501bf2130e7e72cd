"""Devices that speak the real bytes, with MuJoCo behind them."""
