"""Drive logs: reading other tools' formats, and recording our own."""

from steering.drives.images import decode_rows
from steering.drives.log import DriveLog, Row, require_rows
from steering.drives.reading import read_logs

__all__ = ["DriveLog", "Row", "decode_rows", "read_logs", "require_rows"]
