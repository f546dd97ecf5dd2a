"""The exceptions. A call that raises one has changed nothing."""


class Error(Exception):
    """Any refusal by throng."""


class FileError(Error, OSError):
    """A file could not be read or written."""


class InvalidError(Error, ValueError):
    """A file or an argument is malformed, or an array has the wrong shape."""


class LimitError(Error, ValueError):
    """The input is past one of the stated limits."""


class UnknownNameError(Error, LookupError):
    """Nothing has that name."""


class WrongTypeError(Error, TypeError):
    """A parameter or an array has another type."""


class StaleError(Error, LookupError):
    """The character was despawned, or a snapshot is of another crowd."""


class MismatchError(Error, ValueError):
    """Two things that must have the same pose hash, or the same schema, do not."""
