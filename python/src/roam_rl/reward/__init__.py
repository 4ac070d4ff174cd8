"""Serves a user's reward to the learner. docs/python-rewards.md says how to write one."""
