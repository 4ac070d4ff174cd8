"""Environments and rewards of the shipped benchmark sweeps. They need the extra `benchmarks`."""
