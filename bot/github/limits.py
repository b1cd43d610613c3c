"""GitHub's size limits, and the last resort for text that would break one."""

COMMENT_LIMIT = 65_000  # Bytes. GitHub allows 65,536 characters; the rest is for the marker.
OUTPUT_LIMIT = 65_535  # Bytes, for a check's summary and text and an annotation's message.
TITLE_LIMIT = 255
ANNOTATIONS_PER_REQUEST = 50


def fit(text: str, limit: int) -> str:
    """`text` as GitHub will give it back: valid UTF-8, trimmed, of at most `limit` bytes."""
    data = text.strip().encode(errors="replace")
    if len(data) <= limit:
        return data.decode()
    return data[: limit - len("…".encode())].decode(errors="ignore") + "…"
