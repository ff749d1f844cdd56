"""Reads keys from the environment, and keeps them out of whatever is shown or stored."""

import os
import re
import shlex
from base64 import b64encode
from collections.abc import Iterable, Mapping
from itertools import pairwise
from typing import Any
from urllib.parse import parse_qsl, unquote, urlsplit

from harness.core.errors import InputError, ModelUnavailable
from harness.core.secrets import MASK, redact

SECRET_NAME = re.compile(
    r"auth(?!ors?(?![a-z]))|key(?!space|word)|token|secret|passw|cookie|credential|signature", re.I
)
_VARIABLE_NAME = re.compile(r"(?:(?:[A-Z]{1,20}+\d{0,3}+[A-Z]{0,8}+|\d{1,4}+)?(?:_|\Z))+")
_RANDOM_SEGMENT = re.compile(r"(?<=/)(?=[^/]*\d)(?=[^/]*[A-Za-z])[^/]{20,}")
_SECRET_WORD = r"(?:key|token|secret|passw(?:or)?d|pwd|\bpass|\bauth|authorization|cookie)"
_SECRET_OPTION = re.compile(rf"(?:-\S*)?{_SECRET_WORD}:?|bearer", re.I)
_NAMED_SECRET = re.compile(rf"""({_SECRET_WORD}["']?[=: ]+(?:bearer |basic )?).+""", re.I | re.S)
_SECRET_FIELD = re.compile(
    r"(?:api|access|secret|auth|aws)[\w-]*(?:key|token)$|secret|passw|authorization", re.I
)
_MYSQL_CLIENT = re.compile(r"\b(?:mysql|mariadb)\w*\s")
_ATTACHED_PASSWORD = re.compile(r"(?<=(?<!\S)-p).+", re.S)
_SHORTEST_SECRET = 6


def is_variable_name(text: str) -> bool:
    """Whether a text names an environment variable, as opposed to being a key that was typed in its place.

    >>> is_variable_name("GROQ_API_KEY_2"), is_variable_name("gsk_AbC123"), is_variable_name("AKIA4X7Q2M9Z")
    (True, False, False)
    """
    return text in os.environ or bool(_VARIABLE_NAME.fullmatch(text) and text not in secrets_in_environment())


def check_variable(text: str | None, option: str) -> None:
    if text and not is_variable_name(text):
        raise InputError(
            f"{option} takes the name of an environment variable, not the key. "
            f"Export the key as MY_API_KEY, and set {option}=MY_API_KEY."
        )


def read_key(variable: str | None) -> str:
    key = os.environ.get(variable or "", "").strip()
    if not (key.isascii() and key.isprintable()):
        raise ModelUnavailable(f"{variable} holds characters that no API key has. Copy the key again.")
    return key


def public_address(url: str, option: str = "model.base_url") -> str:
    """An endpoint's address without the password or query that it may carry."""
    try:
        parts = urlsplit(url.strip())
        valid = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
    except ValueError:
        valid = False
    if not valid:
        raise InputError(f"{option} is not a web address. Give one like http://localhost:8000/v1.")
    return f"{parts.scheme}://{parts.netloc.rpartition('@')[2].lower()}{parts.path.rstrip('/')}"


def service_address(url: str) -> str:
    """A system's public address, also without any long random part of its path, as webhooks have.

    >>> service_address("https://ann:pw@bot.example/hook/9f8e7d6c5b4a39281706f5e4/ask?code=abc")
    'https://bot.example/hook/***/ask'
    """
    parts = urlsplit(public_address(url, "system.url"))
    return parts._replace(path=_RANDOM_SEGMENT.sub(MASK, parts.path)).geturl()


def public_command(command: str) -> str:
    """A command line without the values of arguments that are named as secrets."""
    try:
        words = shlex.split(command)
    except ValueError:
        words = command.split()
    public = [_public_word(word, before) for before, word in pairwise(["", *words])]
    if _MYSQL_CLIENT.search(command):
        public = [_ATTACHED_PASSWORD.sub(MASK, word) for word in public]
    return masked(command if public == words else shlex.join(public), secrets_in_environment())


def _public_word(word: str, before: str) -> str:
    if _SECRET_OPTION.fullmatch(before) or (before in ("-u", "--user") and ":" in word):
        return MASK
    return _NAMED_SECRET.sub(rf"\1{MASK}", redact(word))


def public_fields(node: Any) -> Any:
    """Further request fields, without those that are credentials, as a proxy may take them.

    >>> public_fields({"max_tokens": 9, "extra_headers": {"x-api-key": "abc"}})
    {'max_tokens': 9, 'extra_headers': {'x-api-key': '***'}}
    """
    if isinstance(node, list):
        return list(map(public_fields, node))
    if not isinstance(node, Mapping):
        return node
    return {
        name: MASK if isinstance(value, str) and _SECRET_FIELD.search(str(name)) else public_fields(value)
        for name, value in node.items()
    }


def secrets_in_url(url: str) -> list[str]:
    parts = urlsplit(url.strip())
    login = parts.password or parts.username or ""
    values = [value for _, value in parse_qsl(parts.query)]
    basic = b64encode(unquote(f"{parts.username}:{parts.password or ''}").encode()).decode() if login else ""
    return [login, unquote(login), basic, parts.query, *values, *_RANDOM_SEGMENT.findall(parts.path)]


def secrets_in_environment() -> list[str]:
    return [value for name, value in os.environ.items() if SECRET_NAME.search(name)]


def masked(text: str, secrets: Iterable[str]) -> str:
    for secret in sorted(secrets, key=len, reverse=True):
        if len(secret) >= _SHORTEST_SECRET:
            text = text.replace(secret, MASK)
    return text


def shown(key: str, value: object) -> str:
    """An override's value in the form in which it may be printed or stored.

    >>> shown("model.api_key_env", "gsk_AbC123"), shown("system.headers.X-Team", "a"), shown("repeats", 3)
    ('***', '***', '3')
    """
    parts, text = key.lstrip("+").split("."), str(value)
    if value is None or text == "null":
        return text
    if parts[-1] in ("api_key_env", "token_env"):
        return text if is_variable_name(text) else MASK
    if "headers" in parts or ("body" in parts and SECRET_NAME.search(f"{parts[-1]} {text}")):
        return MASK
    if "extra_body" in parts and any(map(_SECRET_FIELD.search, [parts[-1], *re.findall(r"[\w-]+", text)])):
        return MASK
    if parts[-2:] == ["system", "url"]:
        try:
            return service_address(text)
        except InputError:
            return MASK
    return public_command(text) if parts[-2:] == ["system", "command"] else redact(text)
