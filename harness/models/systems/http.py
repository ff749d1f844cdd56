"""`system=http`: a service that takes each question as a JSON POST."""

import re
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, ClassVar
from urllib.parse import parse_qsl, urlsplit

from harness.core.errors import InputError, ModelUnavailable
from harness.core.hashing import digest
from harness.core.secrets import MASK, SECRET_PARAMETER
from harness.models.credentials import (
    SECRET_NAME,
    check_variable,
    masked,
    read_key,
    secrets_in_url,
    service_address,
)
from harness.models.protocol import RateLimited, Unreachable
from harness.models.providers.connection import transport_failure
from harness.models.systems.base import MAX_REPLY_BYTES, System
from harness.models.wire import retry_after_s

if TYPE_CHECKING:
    import httpx2


@dataclass(frozen=True, kw_only=True)
class HttpSystem(System):
    address_option: ClassVar[str] = "system.url"
    may_queue: ClassVar[bool] = True

    url: str = field(compare=False, repr=False)
    headers: dict[str, str] = field(default_factory=dict, compare=False, repr=False)
    token_env: str | None = field(default=None, compare=False)
    """The environment variable that holds the service's token."""
    token_header: str = field(default="Authorization", compare=False)
    """`Authorization` gets `Bearer TOKEN`, and any other header the token alone."""
    concurrency: int = field(default=16, compare=False)

    def __post_init__(self) -> None:
        super().__post_init__()
        service_address(self.url)
        check_variable(self.token_env, "system.token_env")
        if not all(text.isascii() and text.isprintable() for pair in self.headers.items() for text in pair):
            raise InputError("system.headers holds a line break or a character that is not ASCII. Remove it.")

    @property
    def endpoint(self) -> str:
        return service_address(self.url)

    def stored_options(self) -> dict[str, Any]:
        return super().stored_options() | {"url": self.endpoint, "headers": dict.fromkeys(self.headers, MASK)}

    def content_hash(self) -> str | None:
        """Tells apart services that differ only in parts of the request that are not stored."""
        options = [*self.headers.items(), *parse_qsl(urlsplit(self.url).query)]
        variant = sorted((name, value) for name, value in options if not _is_secret(name))
        path = urlsplit(self.url.strip()).path
        return digest((path, variant))[:8] if variant or MASK in self.endpoint else None

    def credentials(self) -> list[str]:
        values = (value for name, value in self.headers.items() if SECRET_NAME.search(name))
        in_url = (value for name, value in parse_qsl(urlsplit(self.url).query) if _is_secret(name))
        in_headers = (value.rpartition(" ")[2] for value in values)
        return [*super().credentials(), read_key(self.token_env), *in_headers, *in_url]

    def connect(self) -> "httpx2.AsyncClient":
        import httpx2

        headers = {name: value.strip() for name, value in self.headers.items()}
        if self.token_env:
            if not (token := read_key(self.token_env)):
                raise ModelUnavailable(f"{self.token_env} is not set. Export the service's token in it.")
            needs_scheme = self.token_header.lower() == "authorization" and " " not in token
            headers[self.token_header] = f"Bearer {token}" if needs_scheme else token
        # The gateway sets the deadline. Redirects are not followed, since the headers would go along.
        return httpx2.AsyncClient(
            headers=headers,
            timeout=httpx2.Timeout(None, connect=min(self.timeout_s / 2, 10)),
            limits=httpx2.Limits(max_connections=None),
        )

    async def exchange(self, connection: "httpx2.AsyncClient", payload: dict[str, Any]) -> Any:
        import httpx2

        # An error may quote any part of the request. A query is only searched for the credentials.
        private = [*self.headers.values(), *secrets_in_url(self.url)]
        content = bytearray()
        try:
            async with connection.stream("POST", self.url.strip(), json=payload) as response:
                async for chunk in response.aiter_bytes():
                    content += chunk
                    if len(content) > MAX_REPLY_BYTES:
                        raise self.failure(f"the reply is over {MAX_REPLY_BYTES >> 20} MB", retry=False)
        except httpx2.RequestError as error:
            broken = transport_failure(error, private + self.credentials())
            raise broken if isinstance(broken, Unreachable) else self.failure(str(broken)) from None
        text, status = content.decode(response.encoding or "utf-8", "replace"), response.status_code
        if response.is_success:
            return self.decoded(text, "json" in response.headers.get("content-type", ""))
        said = f"HTTP {status}: {response.headers.get('location', text)}"
        failed = self.failure(masked(said, private), retry=status >= 500 or status in (408, 409))
        if status == 429 or (status == 503 and retry_after_s(response.headers)):
            raise RateLimited(str(failed), retry_after_s(response.headers))
        raise failed


def _is_secret(name: str) -> bool:
    return bool(SECRET_NAME.search(name) or re.fullmatch(SECRET_PARAMETER, f"?{name}=", re.IGNORECASE))
