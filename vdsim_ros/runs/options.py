"""The choices of how a run's logs and bag are written. This imports nothing slow."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from vdsim_ros.errors import InputError, unknown

CSV, PARQUET = LOG_FORMATS = ("csv", "parquet")
BAG_COMPRESSIONS = ("none", "zstd")
_NEEDED_FOR_REPLAY = {"/vdsim/run": "the scene", "/vdsim/actions": "the commands"}


@dataclass(frozen=True)
class RunOptions:
    """The values of `--log-format`, `--bag-compression` and `--exclude-topic`.

    None stands for a flag that was not given.
    """

    log_format: str | None = None
    bag_compression: str | None = None
    exclude_topics: Sequence[str] = ()

    @property
    def implies_bag(self) -> bool:
        """Whether one of the choices is about the bag."""
        return self.bag_compression is not None or bool(self.exclude_topics)

    @property
    def flags(self) -> list[str]:
        """The arguments of `vdsim` that make these choices."""
        named = [("log-format", self.log_format), ("bag-compression", self.bag_compression)]
        named += [("exclude-topic", pattern) for pattern in self.exclude_topics]
        return [f"--{flag}={value}" for flag, value in named if value is not None]

    def check(self) -> None:
        """Raise an error for a choice that is wrong, or whose library is not installed."""
        if self.log_format not in (None, *LOG_FORMATS):
            raise InputError(unknown("log format", str(self.log_format), LOG_FORMATS))
        if self.bag_compression not in (None, *BAG_COMPRESSIONS):
            raise InputError(unknown("compression", str(self.bag_compression), BAG_COMPRESSIONS))
        for pattern in self.exclude_topics:
            _check_exclusion(pattern)
        if self.log_format == PARQUET:
            from vdsim_ros.formats.parquet import import_arrow

            import_arrow("--log-format parquet", "writing it")


def _check_exclusion(pattern: str) -> None:
    try:
        compiled = re.compile(pattern)
    except re.error as error:
        raise InputError(f"--exclude-topic {pattern}: not a regular expression: {error}") from None
    for topic, content in _NEEDED_FOR_REPLAY.items():
        if compiled.search(topic):
            raise InputError(
                f"--exclude-topic {pattern}: matches {topic}, from which a replay takes {content}; "
                "narrow the pattern, or use '^(?!/vdsim/)' to keep only the journal"
            )


USUAL_OPTIONS = RunOptions()
