"""What loading a policy raises."""


class PolicyFileError(ValueError):
    """The file is damaged, or is not a policy that this release can read."""
