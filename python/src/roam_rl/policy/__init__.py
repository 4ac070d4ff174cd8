"""Trained policies, outside roam."""
