"""Calls functions for the benchmark in another environment: a JSON line in, a JSON line out."""

import json
import os
import pkgutil
import sys


def main() -> None:
    replies = os.fdopen(os.dup(1), "w", buffering=1)
    os.dup2(2, 1)  # libraries print banners, which must not be read as replies
    for line in sys.stdin:
        name, arguments = json.loads(line)
        print(json.dumps(pkgutil.resolve_name(name)(**arguments)), file=replies)


if __name__ == "__main__":
    main()
