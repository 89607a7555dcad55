"""Adding, replacing and removing gallery files. The bytes go straight to storage, and are checked there."""

import re
from collections.abc import Sequence
from contextlib import suppress
from typing import NamedTuple

from msgspec import Struct

from balcao.channels.outgoing import GALLERY_NAME, GALLERY_NAME_RULE, MediaKind
from balcao.channels.whatsapp.media import SNIFFED_BYTES, Format, extensions, format_of
from balcao.errors import Invalid, NotFound, Unavailable
from balcao.gallery.catalogue import MAX_FILES, GalleryFile, find_file, gallery_names
from balcao.gallery.files import Files
from balcao.ids import new_id
from balcao.names import suggest
from balcao.store.table import Table, retrying


class Use(NamedTuple):
    """A message that names a gallery file."""

    name: str
    kind: MediaKind
    tool: str


class Upload(Struct, frozen=True):
    upload: str
    url: str
    """PUT the file here, within 15 minutes."""


class Gallery:
    def __init__(self, table: Table, files: Files, workspace: str, uses: Sequence[Use]) -> None:
        self._table, self._files, self._workspace, self._uses = table, files, workspace, uses

    def begin_upload(self, name: str, filename: str, size: int) -> Upload:
        """Refuses what it can before the bytes travel."""
        _refuse(filename, self._admit(name, filename).size_mistake(size))
        upload = new_id("up_")
        return Upload(upload, self._files.upload_link(self._upload_key(upload), size))

    def confirm(self, name: str, filename: str, upload: str, now: float) -> GalleryFile:
        known, source = self._admit(name, filename), self._upload_key(upload)
        sample = self._files.sample(source, SNIFFED_BYTES)
        if sample is None:
            raise NotFound("Nothing is waiting under that upload. PUT the file to its URL first.")
        _refuse(filename, known.size_mistake(sample.size) or known.content_mistake(sample.start))
        file = GalleryFile(
            name=name,
            filename=filename,
            kind=known.kind,
            size=sample.size,
            stored_at=f"gallery/{self._workspace}/{new_id()}.{filename.rpartition('.')[2].lower()}",
            added_at=now,
        )
        # The upload link still works, so only the very bytes that were checked may be copied.
        self._files.copy(source, sample.version, file.stored_at, known.media_type)

        def attempt() -> GalleryFile | None:
            old = self._table.get(GalleryFile, file.key())
            file.version = old.version if old else ""
            self._table.commit([file])
            return old

        if replaced := retrying(attempt):
            self._discard(replaced.stored_at)
        self._discard(source)
        return file

    def remove(self, name: str, now: float) -> GalleryFile:
        def attempt() -> GalleryFile:
            file = find_file(self._table, name)
            if file is None:
                advice = suggest(name, sorted(gallery_names(self._table)))
                raise NotFound(f'The gallery has no file named "{name}". {advice}')
            # The bytes go first, so that a failure leaves a name to remove again and no hidden copy.
            self._files.delete(file.stored_at)
            file.removed_at = now
            self._table.commit([file])
            return file

        return retrying(attempt)

    def _admit(self, name: str, filename: str) -> Format:
        if not re.fullmatch(GALLERY_NAME, name):
            raise Invalid(f'"{name}" cannot name a gallery file. {GALLERY_NAME_RULE}')
        known = format_of(filename)
        if known is None:
            raise Invalid(f"{filename} is not of a type that WhatsApp delivers: {extensions()}")
        for use in self._uses:
            if use.name == name and use.kind != known.kind:
                _refuse(filename, f'does not suit {use.tool}, where "{name}" must be {extensions(use.kind)}')
        if len(gallery_names(self._table) - {name}) >= MAX_FILES:
            raise Invalid(f"The gallery holds at most {MAX_FILES} files. Remove one first.")
        return known

    def _upload_key(self, upload: str) -> str:
        return f"uploads/{self._workspace}/{upload}"

    def _discard(self, key: str) -> None:
        """The change has been made by now, and must not be reported as failed."""
        with suppress(Unavailable):
            self._files.delete(key)


def _refuse(filename: str, mistake: str) -> None:
    if mistake:
        raise Invalid(f"{filename} {mistake}")
