"""The ROS domains that sweeps share out among their cases, so that no case hears another."""

import errno
import os
import socket
from contextlib import suppress

DOMAINS = range(215, 232)
"""Their ports lie above Linux's ephemeral ports, and people seldom choose these numbers."""


def claim_domain() -> tuple[int, socket.socket] | None:
    """Return a free domain that is not the user's own, and its lock, or None if all are taken.

    The lock is a name in Linux's abstract socket namespace, and is held until every copy of the
    socket is closed. Unlike a file, that name is the same for all the users and containers that
    share a network, as a domain is. Nothing listens on the socket.
    """
    for domain in DOMAINS:
        if domain == _own_domain():
            continue
        lock = socket.socket(socket.AF_UNIX)
        try:
            lock.bind(f"\0vdsim-domain-{domain}")
            return domain, lock
        except OSError as error:
            lock.close()
            if error.errno != errno.EADDRINUSE:
                raise
    return None


def _own_domain() -> int:
    with suppress(ValueError):
        return int(os.environ.get("ROS_DOMAIN_ID", ""))
    return 0
