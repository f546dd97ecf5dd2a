"""Names that USD takes."""

from pxr import Tf


def identifiers(names: list[str]) -> list[str]:
    """One for each name, like it and unlike the others."""
    taken: dict[str, None] = {}
    for index, name in enumerate(names):
        identifier = Tf.MakeValidIdentifier(name.replace("\0", "_"))
        while identifier in taken:
            identifier = f"{identifier}_{index}"
        taken[identifier] = None
    return list(taken)
