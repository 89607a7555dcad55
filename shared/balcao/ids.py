"""Identifiers that are safe in keys, URLs and execution names."""

import hashlib
import os


def new_id(prefix: str = "") -> str:
    return prefix + os.urandom(10).hex()


def digest(*parts: str | bytes) -> str:
    """A short, stable name for these values in this order."""
    hashed = hashlib.sha256()
    for part in parts:
        data = part.encode() if isinstance(part, str) else part
        hashed.update(len(data).to_bytes(8) + data)
    return hashed.hexdigest()[:24]
