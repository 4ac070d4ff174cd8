"""Serve Gymnasium environments to roam, and load the policies that it trains."""
