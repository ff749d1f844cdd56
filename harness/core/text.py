"""Text that is safe to show."""


def printable(text: str) -> str:
    """With control characters spelt out: a terminal would obey them, and XML forbids them."""
    return text if text.isprintable() else "".join(c if c.isprintable() else repr(c)[1:-1] for c in text)
