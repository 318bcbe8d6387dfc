"""The check of the format version that each stored file carries."""

from vdsim_ros.errors import InputError


def check_version(where: object, what: str, found: object, known: int) -> None:
    """Refuse a file whose version is not the `known` one. `what` names the kind of file.

    Call this before reading any other key, which a newer format may have changed.
    """
    if found != known or isinstance(found, bool):
        newer = isinstance(found, int | float) and found > known
        hint = "; that is a newer format, so upgrade vdsim_ros" if newer else ""
        raise InputError(f"{where}: expected {what} version {known}, got {found!r:.40}{hint}")
