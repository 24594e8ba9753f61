"""Our own small files, which a crash must not leave half written."""

import json
import os
import secrets
from pathlib import Path
from typing import Any

from steering.errors import SteeringError


def write_atomically(path: Path, data: bytes) -> None:
    """Readers see the old file or the new one, whole, even after a power cut."""
    path = path.resolve()  # write through a symbolic link, and not over it
    if path.exists() and not path.is_file():  # such as /dev/null, which would be replaced
        raise SteeringError(f"{path} is not a regular file; choose another name")
    scratch = path.with_name(f".{path.name}.{secrets.token_hex(4)}.tmp")
    try:
        with scratch.open("xb") as file:
            file.write(data)
            file.flush()
            os.fsync(file.fileno())
        scratch.replace(path)
    except OSError as error:
        raise SteeringError(f"cannot write {path}: {error.strerror}; any earlier file is unchanged") from None
    finally:
        scratch.unlink(missing_ok=True)


def read_json(path: Path) -> dict[str, Any]:
    try:
        return dict(json.loads(path.read_bytes()))
    except (OSError, ValueError, TypeError) as error:
        raise SteeringError(f"cannot read {path} ({error}); restore it from a backup") from None
