"""The draft of a scene, a part or a blueprint: its unsaved edits, valid or not, and their history.

A draft is written to `drafts/` in the data folder at every edit, so it outlives the page and the
server. All pages that show it, even those of another server, follow that one file.
"""

import json
import logging
import threading
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from urllib.parse import quote, unquote

from vdsim_ros.errors import NotFound, VdsimError
from vdsim_ros.folders import file_errors, home_folder, write_atomically
from vdsim_ros.spec.catalog.references import DocumentKind
from vdsim_ros.web.store import Document, Draft

VERSION = 1
"""The version of the format of a draft's file."""
MOST_STEPS = 200
_MOST_CHARACTERS = 4_000_000  # of all the steps together; the last two are kept at any size
_LOCK = threading.RLock()  # one for all, since several `Edits` may hold the same draft
_log = logging.getLogger(__name__)


@dataclass(frozen=True)
class _History:
    """What a draft's file holds. Each document is a text of JSON, so equal ones compare equal."""

    steps: list[str]
    position: int = 0
    stored: str | None = None
    """The stored document that the edits began from, or None if nothing is stored."""
    revision: str | None = None
    text: str = ""
    """The text whose comments and order a save keeps."""
    version: int = VERSION


def _encoded(document: Document) -> str:
    return json.dumps(document)


def _same(first: str | None, second: str | None) -> bool:
    """Tell whether two documents say the same, whatever their order and their `version` key."""
    if first == second or first is None or second is None:
        return first == second
    one, other = (
        json.dumps(json.loads(each) | {"version": 0}, sort_keys=True) for each in (first, second)
    )
    return one == other


def _folder(kind: str) -> Path:
    return home_folder() / "drafts" / kind


def draft_files(kind: str) -> dict[str, Path]:
    """Return the files of the drafts of this kind, by name."""
    return {unquote(path.stem): path for path in sorted(_folder(kind).glob("[!.]*.json"))}


class Edits:
    """The draft of the `kind` of thing that is called `name`.

    `read` returns what is stored under a name, or raises `NotFound`. If nothing is stored and there
    is no draft yet, the draft begins as `first`.
    """

    CHANGED = "has been changed elsewhere"
    """The `conflict` in which the stored file can be taken instead of the edits."""

    def __init__(
        self,
        kind: DocumentKind,
        name: str,
        read: Callable[[str], Draft],
        first: Draft | None = None,
    ) -> None:
        self.kind, self.name, self._read = kind, name, read
        self.changes = 0
        """This counts every change of the document, whoever has made it."""
        self.trouble = ""
        """Why the draft could not be written to the disk, or an empty text."""
        self.conflict = ""
        """How the stored file has changed beneath the edits, or an empty text."""
        self._file_state: tuple[int, ...] | None = None
        self._typed_in = ""
        with _LOCK:
            if not self._load():
                self._take(self._first_history(first))
                if self._history.stored is None:
                    self._keep(self._history)
            self.follow()

    @property
    def draft(self) -> Draft:
        """The present document, with the revision and the text that it came from."""
        return Draft(self.name, self.document, self._history.revision, self._history.text)

    @property
    def is_stored(self) -> bool:
        """Whether the edits began from something that is stored or shipped."""
        return self._history.stored is not None

    @property
    def can_undo(self) -> bool:
        return self._history.position > 0

    @property
    def can_redo(self) -> bool:
        return self._history.position < len(self._history.steps) - 1

    def began_as(self, draft: Draft) -> bool:
        """Tell whether the earliest step that is kept is this document, from this text."""
        return (
            draft.text == self._history.text and _encoded(draft.document) == self._history.steps[0]
        )

    def change(self, document: Document, typed_in: str = "") -> None:
        """Make `document` the present one. Typing on in the same field adds no step to undo."""
        with _LOCK:
            self._load()
            now, step = self._history, _encoded(document)
            if step == now.steps[now.position]:
                return
            goes_on = bool(typed_in) and typed_in == self._typed_in
            steps = [*now.steps[: now.position + (not goes_on)], step][-MOST_STEPS:]
            while len(steps) > 2 and sum(map(len, steps)) > _MOST_CHARACTERS:
                del steps[0]
            self._keep(replace(now, steps=steps, position=len(steps) - 1))
            self._typed_in = typed_in

    def step(self, by: int) -> None:
        """Undo one edit with -1, or redo one with 1, if there is one."""
        with _LOCK:
            self._load()
            if self.can_undo if by < 0 else self.can_redo:
                self._keep(replace(self._history, position=self._history.position + by))

    def revert(self) -> None:
        """Take what is stored now. That can be undone like any edit."""
        with _LOCK:
            self._take_stored(self._read(self.name))

    def move(self, name: str) -> None:
        """Give the draft another name."""
        with _LOCK:
            earlier, self.name = self._file, name
            self._keep(self._history)
            if earlier != self._file:
                earlier.unlink(missing_ok=True)

    def rewrite(self, change: Callable[[Document], Document]) -> None:
        """Apply to every step a change that was made to the stored file, such as a renaming."""
        with _LOCK:
            self._load()
            now = self._history
            *steps, stored = (
                each and _encoded(change(json.loads(each))) for each in (*now.steps, now.stored)
            )
            if (steps, stored) != (now.steps, now.stored):
                self._keep(replace(now, steps=list(map(str, steps)), stored=stored))
            self.follow()

    def discard(self) -> None:
        """Delete the draft's file."""
        self._file.unlink(missing_ok=True)

    def follow(self) -> None:
        """Take up what others have done to the draft's file and to the stored one.

        A change of the stored file is taken over, unless that would drop edits: it is a `conflict`.
        """
        with _LOCK:
            self._load()
            now, self.conflict = self._history, ""
            try:
                stored = self._read(self.name)
            except NotFound:
                self.conflict = "has been removed" if self.is_stored else ""
                return
            except VdsimError as error:
                self.conflict = f"can no longer be read: {error}"
                return
            theirs = _encoded(stored.document)
            if (theirs, stored.revision) == (now.stored, now.revision):
                return
            if _same(theirs, now.stored) or _same(theirs, now.steps[now.position]):
                self._keep(self._based_on(stored, now))
            elif self.unsaved:
                self.conflict = self.CHANGED
            else:
                self._take_stored(stored)

    def _take_stored(self, stored: Draft) -> None:
        self.change(stored.document)
        self._keep(self._based_on(stored, self._history))
        self.conflict = ""

    @property
    def _file(self) -> Path:
        return _folder(self.kind) / f"{quote(self.name, safe='')}.json"

    def _first_history(self, first: Draft | None) -> _History:
        try:
            stored = self._read(self.name)
        except NotFound:
            if first is None:
                raise
            return _History([_encoded(first.document)], text=first.text)
        return self._based_on(stored, _History([_encoded(stored.document)]))

    @staticmethod
    def _based_on(stored: Draft, history: _History) -> _History:
        document = _encoded(stored.document)
        return replace(history, stored=document, revision=stored.revision, text=stored.text)

    def _take(self, history: _History) -> None:
        step = history.steps[history.position]
        if not self.changes or step != self._history.steps[self._history.position]:
            self.document: Document = json.loads(step)
            """The present document, which must not be changed in place."""
            self.changes += 1
        self.unsaved = not _same(step, history.stored)
        """Whether the document differs from the stored one."""
        self._history: _History = history
        self._typed_in = ""

    def _state_of_file(self) -> tuple[int, ...] | None:
        try:
            status = self._file.stat()
        except OSError:
            return None
        return status.st_ino, status.st_mtime_ns, status.st_size

    def _load(self) -> bool:
        """Read the draft's file if someone else has written it, and tell whether that was done."""
        if (state := self._state_of_file()) in (None, self._file_state):
            return False
        self._file_state = state
        try:
            history = _History(**json.loads(self._file.read_bytes()))
            if history.version != VERSION:
                raise ValueError(f"expected version {VERSION}, got {history.version}")
            self._take(history)
        except (OSError, ValueError, TypeError, LookupError) as error:
            with suppress(OSError):  # another server has removed it, or the folder is read-only
                aside = self._file.replace(self._file.with_suffix(".unreadable"))
                _log.warning("%s: this draft cannot be read, and was set aside: %s", aside, error)
            return False
        return True

    def _keep(self, history: _History) -> None:
        """Go on from this history, and write it. Editing goes on even if that fails."""
        self._take(history)
        try:
            with file_errors(self._file):
                self._file.parent.mkdir(parents=True, exist_ok=True)
                write_atomically(self._file, json.dumps(vars(history)).encode())
            self._file_state, self.trouble = self._state_of_file(), ""
        except VdsimError as error:
            self.trouble = f"Your edits will not outlast the server: {error}"
