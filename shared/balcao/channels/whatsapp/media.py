"""The files that WhatsApp delivers, and how to tell them by their first bytes."""

import re
from typing import NamedTuple

from balcao.channels.outgoing import MediaKind

MEGABYTE = 1024 * 1024
MAX_BYTES: dict[MediaKind, int] = {
    "image": 5 * MEGABYTE,
    "audio": 16 * MEGABYTE,
    "video": 16 * MEGABYTE,
    "document": 100 * MEGABYTE,
}
SNIFFED_BYTES = 2048


class Format(NamedTuple):
    kind: MediaKind
    media_type: str
    name: str
    signature: bytes
    """A pattern for the start of the file."""

    def size_mistake(self, size: int) -> str:
        limit = MAX_BYTES[self.kind]
        return f"is over WhatsApp's {limit // MEGABYTE} MB for {self.kind} files" if size > limit else ""

    def content_mistake(self, start: bytes) -> str:
        matches = re.match(self.signature, start[:SNIFFED_BYTES], re.DOTALL)
        return "" if matches else f"does not hold {self.name}. Convert the file: renaming it is not enough."


_OLD_OFFICE, _ZIP = rb"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1", rb"PK\x03\x04"
_OFFICE = "application/vnd.openxmlformats-officedocument"
_JPEG = Format("image", "image/jpeg", "a JPEG image", rb"\xff\xd8\xff")
_OPUS = Format("audio", "audio/ogg", "mono Opus audio", rb"OggS.{24}OpusHead.\x01")

FORMATS = {
    "jpg": _JPEG,
    "jpeg": _JPEG,
    "png": Format("image", "image/png", "an 8-bit PNG image", rb"\x89PNG\r\n\x1a\n.{4}IHDR.{8}[\x01-\x08]"),
    "aac": Format("audio", "audio/aac", "AAC audio", rb"ID3|ADIF|\xff[\xf0\xf1\xf8\xf9]"),
    "amr": Format("audio", "audio/amr", "AMR audio", rb"#!AMR"),
    "mp3": Format("audio", "audio/mpeg", "MP3 audio", rb"ID3|\xff[\xe2\xe3\xf2\xf3\xfa\xfb]"),
    "m4a": Format("audio", "audio/mp4", "MP4 audio", rb".{4}ftyp(?:M4A|mp4|iso|dash)"),
    "ogg": _OPUS,
    "opus": _OPUS,
    "mp4": Format("video", "video/mp4", "an MP4 video", rb".{4}ftyp(?!qt|M4A|hei|mif|avif)"),
    "3gp": Format("video", "video/3gpp", "a 3GPP video", rb".{4}ftyp3g"),
    "pdf": Format("document", "application/pdf", "a PDF", rb".{0,1024}?%PDF-"),
    "txt": Format("document", "text/plain", "plain text", rb"\xff\xfe|\xfe\xff|[^\x00-\x08]+\Z"),
    "doc": Format("document", "application/msword", "a Word document", _OLD_OFFICE),
    "xls": Format("document", "application/vnd.ms-excel", "an Excel workbook", _OLD_OFFICE),
    "ppt": Format("document", "application/vnd.ms-powerpoint", "a PowerPoint file", _OLD_OFFICE),
    "docx": Format("document", f"{_OFFICE}.wordprocessingml.document", "a Word document", _ZIP),
    "xlsx": Format("document", f"{_OFFICE}.spreadsheetml.sheet", "an Excel workbook", _ZIP),
    "pptx": Format("document", f"{_OFFICE}.presentationml.presentation", "a PowerPoint file", _ZIP),
}


def format_of(filename: str) -> Format | None:
    _, dot, extension = filename.rpartition(".")
    return FORMATS.get(extension.lower()) if dot else None


def extensions(kind: MediaKind | None = None) -> str:
    return ", ".join(f".{extension}" for extension, known in FORMATS.items() if kind in (None, known.kind))
