"""Keeps the passwords and keys in URLs and connection strings out of whatever is shown or stored."""

import re
from urllib.parse import unquote

MASK = "***"
SECRETS = (
    re.compile(r"(?:password|passwd|pwd)\s*=\s*('(?:\\.|[^'\\])*'|[^&\s]+)", re.IGNORECASE),
    re.compile(r"[?&][\w-]{0,40}(?:key|token|secret|sig|signature)=([^&\s]+)", re.IGNORECASE),
    # To the last `@`, since people leave `@`, `/` and spaces in a password unescaped.
    re.compile(r":/{1,2}[^:/\s]{0,200}:(?!\d+/\S*\s)(.{1,4000})@"),
)


def redact(text: str) -> str:
    """The text, less the secrets of any URL or connection string in it.

    >>> redact("postgresql://ann:p@ss@db/shop?sslpassword=x&sslmode=require")
    'postgresql://ann:***@db/shop?sslpassword=***&sslmode=require'
    """
    for pattern in SECRETS:
        text = pattern.sub(_masked, text)
    return text


def scrub(message: str, url: str) -> str:
    """A library's message, less the URL's secrets and any piece of one that it took for a host or port."""
    found = (match[1] for pattern in SECRETS for match in pattern.finditer(url))
    secrets = {form for text in found for form in (text, unquote(text), text.strip("'"))}
    pieces = {piece for text in secrets for piece in re.split(r"[@/:?&=,\s]", text)}
    for secret in sorted((secrets | pieces) - {""}, key=len, reverse=True):
        message = re.sub(rf"(?<![^\W_]){re.escape(secret)}(?![^\W_])", MASK, message)
    return message


def _masked(found: re.Match[str]) -> str:
    return found.string[found.start() : found.start(1)] + MASK + found.string[found.end(1) : found.end()]
