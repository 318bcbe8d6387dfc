"""The choice of the topics that are left out of a bag."""

import logging
import re
from collections.abc import Sequence

_log = logging.getLogger(__name__)
_MOST_LISTED = 100


class TopicExclusion:
    """Regular expressions, each of which leaves out the topics whose names contain a match."""

    def __init__(self, patterns: Sequence[str]) -> None:
        self._patterns = [re.compile(each) for each in patterns]
        self._kept: dict[str, bool] = {}

    def keeps(self, name: str) -> bool:
        """Tell whether a topic goes into the bag, and note that it exists."""
        if name not in self._kept:
            self._kept[name] = not any(each.search(name) for each in self._patterns)
        return self._kept[name]

    def warn_of_unmatched(self) -> None:
        """Warn of each pattern that matches none of the topics that `keeps` was asked about."""
        listed = ", ".join(sorted(list(self._kept)[:_MOST_LISTED]))
        more = len(self._kept) - _MOST_LISTED
        for pattern in self._patterns:
            if not any(map(pattern.search, self._kept)):
                _log.warning(
                    "--exclude-topic %s matches no topic so far; the topics are %s",
                    pattern.pattern,
                    listed + f", and {more} more" * (more > 0),
                )
