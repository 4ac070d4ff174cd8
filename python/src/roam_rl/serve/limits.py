"""The most that a client may ask for. docs/python.md states these."""

# A stream holds a thread, which is started when first needed. Calls beyond these are refused.
MAX_CALLS = 1024
MAX_MESSAGE_BYTES = 256 * 2**20
MAX_SLOTS = 65_536
MAX_SETTINGS_BYTES = 16 * 2**20
MAX_NESTING = 32
