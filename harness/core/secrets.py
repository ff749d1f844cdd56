"""Keeps the passwords and keys in URLs and connection strings out of whatever is shown or stored.

A password may hold any character, and people leave it unescaped. So a secret is taken to run until the
next thing that its address's grammar requires: the last `@` of a URL, or the next known setting.
"""

import re
from collections.abc import Callable, Iterator
from typing import Any
from urllib.parse import unquote

MASK = "***"
# libpq's settings, which are also the parameters of a PostgreSQL URL.
_SETTING = r"""(?:host|hostaddr|port|dbname|user|password|passfile|service|options|replication|requirepeer
    |require_auth|channel_binding|connect_timeout|client_encoding|(?:fallback_)?application_name|krbsrvname
    |tcp_user_timeout|target_session_attrs|load_balance_hosts|(?:keepalives|ssl|gss|oauth_|scram_)\w{0,30})\s*="""
_SCHEME = r"[a-z][a-z0-9+]{1,30}:/"
_FLAGS = re.IGNORECASE | re.VERBOSE
_WHOLE_URL = re.compile(rf"\s*(?:[\w.+@-]+=['\"]?)?{_SCHEME}", _FLAGS)
_URL = re.compile(rf"{_SCHEME}.*?(?=[,\s]['\"]?{_SCHEME}/|$)", _FLAGS | re.MULTILINE)
_USER_PASSWORD = re.compile(r"[^:]*:/{1,2}[^:/\s]*:(.+)@")
_KEY_AS_USER = re.compile(r"https?://([^:/@\s]+):?@", _FLAGS)
_LOGIN_WITHOUT_SCHEME = re.compile(r"(?<![^\s=])[\w.-]{1,64}:(?!/)(\S{1,200})@(?=[\w.-]{1,99}(?::\d+)?[/(])")
_PORT_THEN_PROSE = re.compile(r"\d+/\S*\s")
SECRET_PARAMETER = (
    r"[?&][\w-]{0,40}(?:key|token|secret|(?<=[?&])code|auth|sig|signature|password|passwd|pwd)="
)
_PASSWORD_SETTING = re.compile(r"(?:password|passwd|pwd|client_secret)\s*=\s*", _FLAGS)
_SETTINGS_LIST = re.compile(
    r"\b(?:host|hostaddr|dbname|user|service)=|^\s*(?:host|dbname|user)\s*=|;(?i:password|pwd)="
)
_VALUE = r"(?:'(?:\\.|[^'\\])*+'?)?(?:\\.|\S)*+"
_ONE_VALUE = re.compile(_VALUE, re.DOTALL)
_UNTIL_NEXT_SETTING = re.compile(rf"{_VALUE}[^\n]*?(?=\s{_SETTING}|$)", _FLAGS | re.MULTILINE)
_SEALED = re.compile(r"SEALED_([0-9a-f]*)_?")
_FROM_ENVIRONMENT = re.compile(r"\$\{oc\.env:[^{}]+\}")


def redact(text: str) -> str:
    """Mask the secrets of an address, or of any address in a text.

    >>> redact("postgresql://ann:p@ss@db/shop?sslpassword=x&sslmode=require")
    'postgresql://ann:***@db/shop?sslpassword=***&sslmode=require'
    >>> redact("host=db password=x&y z user=ann")
    'host=db password=*** user=ann'
    """
    return _SEALED.sub(MASK, _replace_secrets(text, lambda secret: MASK))


def secrets_in(text: str) -> list[str]:
    """List what `redact` would mask."""
    return [text[start:end] for start, end in _secret_spans(text)]


def scrub(message: str, address: str) -> str:
    """Mask an address's secrets in a library's message, and any piece of one that it misread."""
    secrets = {form for text in secrets_in(address) for form in (text, unquote(text), text.strip("'"))}
    pieces = {piece for text in secrets for piece in re.split(r"""[@/:?&=,\s${}()\[\]#'"\\]""", text)}
    for secret in sorted((secrets | pieces) - {""}, key=len, reverse=True):
        message = re.sub(rf"(?<![^\W_]){re.escape(secret)}(?![^\W_])", MASK, message)
    return message


def seal(override: str) -> str:
    """Encode each secret as one word, so that Hydra reads no `,` or `${` in it. This is not encryption.

    A secret that is only `${oc.env:NAME}` is left for Hydra to fill in.

    >>> unseal(seal("db=postgresql://ann:a,${b}@db/shop"))
    'db=postgresql://ann:a,${b}@db/shop'
    """
    key, equals, value = override.partition("=")
    quote = value[:1] if value[:1] in "'\"" and value[1:].endswith(value[:1]) else ""
    address = value[1:-1] if quote else value
    if not re.match(rf"\s*(?:{_SCHEME}|{_SETTING})", address, _FLAGS):
        return override
    return f"{key}{equals}{quote}{_replace_secrets(address, _sealed)}{quote}"


def unseal(node: Any) -> Any:
    """Decode the sealed secrets in a text, or in every text of a config."""
    if isinstance(node, dict):
        return {name: unseal(item) for name, item in node.items()}
    if isinstance(node, list):
        return list(map(unseal, node))
    if isinstance(node, str):
        return _SEALED.sub(lambda found: bytes.fromhex(found[1]).decode(errors="surrogateescape"), node)
    return node


def _sealed(secret: str) -> str:
    if _FROM_ENVIRONMENT.fullmatch(secret) or _SEALED.fullmatch(secret):
        return secret
    return f"SEALED_{secret.encode(errors='surrogateescape').hex()}_"


def _replace_secrets(text: str, replacement: Callable[[str], str]) -> str:
    for start, end in reversed(_secret_spans(text)):
        text = text[:start] + replacement(text[start:end]) + text[end:]
    return text


def _secret_spans(text: str) -> list[tuple[int, int]]:
    """Find the secrets, in order. Where two readings of an address overlap, both are covered."""
    spans: list[tuple[int, int]] = []
    in_urls = list(_in_urls(text))
    for start, end in sorted([*in_urls, *_in_settings(text, {start for start, _ in in_urls})]):
        if spans and start <= spans[-1][1]:
            spans[-1] = spans[-1][0], max(end, spans[-1][1])
        elif end > start:
            spans.append((start, end))
    return spans


def _in_urls(text: str) -> Iterator[tuple[int, int]]:
    whole = bool(_WHOLE_URL.match(text))  # Only then can a space be part of the address.
    if "@" in text:
        yield from (found.span(1) for found in _LOGIN_WITHOUT_SCHEME.finditer(text))
    for url in _URL.finditer(text):
        if key := _KEY_AS_USER.match(text, *url.span()):
            yield key.span(1)
        found = _USER_PASSWORD.match(text, *url.span())
        if found and (whole or not _PORT_THEN_PROSE.match(found[1])):
            yield found.span(1)
        setting = _SETTING if url[0].lower().startswith("postgres") else r"[\w-]+="
        value = re.compile(rf"{SECRET_PARAMETER}((?:(?!&{setting}){'.' if whole else '[^ ]'})*)", _FLAGS)
        yield from (found.span(1) for found in value.finditer(text, *url.span()))


def _in_settings(text: str, found_in_urls: set[int]) -> Iterator[tuple[int, int]]:
    value = _UNTIL_NEXT_SETTING if _SETTINGS_LIST.search(text) else _ONE_VALUE
    end = 0
    while setting := _PASSWORD_SETTING.search(text, end):
        end = setting.end()
        if end not in found_in_urls and (found := value.match(text, end)):
            yield found.span()
            end = found.end()
