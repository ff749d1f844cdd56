"""Reads keys from the environment, and keeps them out of whatever is shown or stored."""

import os
import re
import shlex
from base64 import b64encode
from collections.abc import Iterable, Iterator, Mapping
from itertools import pairwise
from typing import Any
from urllib.parse import parse_qsl, unquote, urlsplit

from harness.core.errors import InputError, ModelUnavailable
from harness.core.secrets import MASK, redact, secrets_in

SECRET_NAME = re.compile(
    r"auth(?!ors?(?![a-z]))|key(?!space|word)|token|secret|passw|(?<![a-z])pass(?:phrase)?$|(?<=[\W_])pwd"
    r"|cookie|credential|signature",
    re.I,
)
_VARIABLE_NAME = re.compile(r"(?:(?:[A-Z]{1,20}+\d{0,3}+[A-Z]{0,8}+|\d{1,4}+)?(?:_|\Z))+")
_RANDOM_SEGMENT = re.compile(r"(?<=/)(?=[^/]*\d)(?=[^/]*[A-Za-z])[^/]{20,}")
_SECRET_WORD = r"(?:key|token|secret|passw(?:or)?d|pwd|\bpass|\bauth|authorization|cookie|credentials?)"
_SECRET_OPTION = re.compile(rf"(?:-\S*)?{_SECRET_WORD}:?|bearer", re.I)
_BEFORE_SECRET = rf"""(?i:{_SECRET_WORD}["']?[=: ]+(?:bearer |basic )?)|(?<!\S)(?:-u|--user)[= ]?[^\s:]+:"""
_TAKES_PASSWORD_AS_P = re.compile(r"\b(?:mysql|mariadb|sshpass)\w*\s")
_SECRET_FIELD = re.compile(
    r"(?:api|access|secret|auth|aws)[\w-]*(?:key|token)$|secret|passw|authorization", re.I
)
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
    """Mask the arguments of a command line that are named as secrets.

    >>> public_command("bot --api-key abc --model small")
    "bot --api-key '***' --model small"
    """
    parts = list(_split_arguments(command))
    public = [redact(start) + (MASK if secret else "") for start, secret in parts]
    unchanged = public == [start for start, _ in parts]
    return masked(command if unchanged else shlex.join(public), secrets_in_environment())


def secrets_in_command(command: str) -> Iterator[str]:
    for start, secret in _split_arguments(command):
        yield from secrets_in(start)
        yield secret
        # In a nested command, as after `sh -c`, other words follow the secret.
        yield from (word.strip("'\"") for word in secret.split()[:1])


def _split_arguments(command: str) -> Iterator[tuple[str, str]]:
    """Split each argument into its public start and its secret end. Either may be empty."""
    try:
        words = shlex.split(command)
    except ValueError:
        words = command.split()
    takes_p = _TAKES_PASSWORD_AS_P.search(command)
    before_secret = rf"{_BEFORE_SECRET}|(?<!\S)-p ?" if takes_p else _BEFORE_SECRET
    secret_end = re.compile(rf"(?:{before_secret})(.+)", re.S)
    for before, word in pairwise(["", *words]):
        if _SECRET_OPTION.fullmatch(before) or (takes_p and before == "-p"):
            yield "", word
        elif found := secret_end.search(f"-u {word}" if before in ("-u", "--user") else word):
            yield word.removesuffix(found[1]), found[1]
        else:
            yield word, ""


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


def shown(key: str, value: Any) -> Any:
    """Give a config's value in the form in which it may be printed or stored.

    >>> shown("model.api_key_env", "gsk_AbC123"), shown("system", {"headers": {"X-Team": "a"}, "retries": 3})
    ('***', {'headers': {'X-Team': '***'}, 'retries': 3})
    """
    *parents, name = key.lstrip("+").split(".")
    if isinstance(value, Mapping):
        return {inner: shown(f"{key}.{inner}", item) for inner, item in value.items()}
    if isinstance(value, list) and name == "command":
        return shlex.split(public_command(shlex.join(map(str, value))))
    if isinstance(value, list):
        return [shown(key, item) for item in value]
    if value is None or value == "???":
        return value
    if name in ("api_key_env", "token_env"):
        return value if is_variable_name(str(value)) else MASK
    if "headers" in (*parents, name) or _SECRET_FIELD.search(name):
        return MASK
    if not isinstance(value, str):
        return value
    if "body" in parents and SECRET_NAME.search(key):
        return MASK
    if value.startswith(("{", "[")) and {"system", "body", "extra_body"} & {*parents, name}:
        return MASK  # Hydra could not read it, as with JSON, so its parts are unknown.
    if [*parents[-1:], name] == ["system", "url"]:
        try:
            return service_address(value)
        except InputError:
            return MASK
    return public_command(value) if name == "command" else redact(value)
