"""The ids of rows, datasets, jobs, requests and callers."""

import re
import secrets
import time

ID_BYTES = 1000
"""The longest text that a row may have as its id."""

TOKEN = re.compile(r"[!-~]{1,4000}")
"""What fits an `authorization` header."""


def new_id() -> str:
    """Such ids sort by the second in which they were made."""
    return f"{time.strftime('%Y%m%d-%H%M%S', time.gmtime())}-{secrets.token_hex(8)}"
