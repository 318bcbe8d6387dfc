"""The flaws that an OpenDRIVE file may have and still load, gathered into one warning."""

from collections import Counter
from pathlib import Path

from vdsim_ros.formats.xml_file import XmlElement


class MapFlaws:
    """How often each kind of flaw was met, and its worst case."""

    def __init__(self) -> None:
        self._counts: Counter[str] = Counter()
        self._worst: dict[str, tuple[float, int]] = {}

    def note(self, flaw: str, element: XmlElement, metres: float = 0.0) -> None:
        """Count a flaw. `metres` is its size, if it has one."""
        self._counts[flaw] += 1
        if flaw not in self._worst or metres > self._worst[flaw][0]:
            self._worst[flaw] = metres, element.line

    def warning(self, path: Path) -> str | None:
        """Return one message that names every kind of flaw, or None if there was none."""
        parts = []
        for flaw, count in self._counts.items():
            metres, line = self._worst[flaw]
            case = f"{metres:.2f} m at line {line}" if metres else f"line {line}"
            if count > 1:
                case = f"{count} places, {'up to' if metres else 'such as'} {case}"
            parts.append(f"{flaw} ({case})")
        return f"{path}: {'; '.join(parts)}" if parts else None
