"""How running the `roam` program can fail."""


class RoamError(Exception):
    """The base of these errors. The message is the program's own."""


class InputError(RoamError, ValueError):
    """A config, an argument or an environment is wrong. The program's exit code is 2."""


class RunError(RoamError, RuntimeError):
    """A run failed on the way. Its finished epochs are saved, and the same call resumes it."""


class InstallationError(RoamError):
    """The program is missing, or cannot use this interpreter's PyTorch."""
