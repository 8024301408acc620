"""Tenants: teams or services with their own job IDs, limit and turn at the workers."""

import logging
import re
import tomllib
from base64 import b64decode
from contextlib import suppress
from hashlib import sha256
from pathlib import Path
from typing import Annotated, Self

from pydantic import (
    AfterValidator,
    BaseModel,
    Field,
    HttpUrl,
    Secret,
    SecretStr,
    ValidationError,
    model_validator,
)

from sudokuq.errors import BadSettings

DEFAULT_TENANT = "default"
_SHORTEST_KEY = 16

log = logging.getLogger("sudokuq.tenants")


def _check_name(name: str) -> str:
    if not re.fullmatch(r"[a-z0-9-]{1,32}", name):
        raise ValueError("a tenant's name is 1 to 32 of a-z 0-9 -")
    return name


def _check_token(token: SecretStr) -> SecretStr:
    if not re.fullmatch(r"[!-~]+", token.get_secret_value()):
        raise ValueError("a token is printable ASCII, with no spaces")
    return token


TenantName = Annotated[str, AfterValidator(_check_name)]


class Webhook(BaseModel, frozen=True, extra="forbid"):
    url: Secret[HttpUrl]
    secret: SecretStr

    @property
    def key(self) -> bytes:
        """What `secret` spells. Some tools leave out the padding."""
        text = self.secret.get_secret_value().removeprefix("whsec_").rstrip("=")
        return b64decode(text + "=" * (-len(text) % 4), validate=True)

    @model_validator(mode="after")
    def _check_secret(self) -> Self:
        with suppress(ValueError):
            if len(self.key) >= _SHORTEST_KEY:
                return self
        raise ValueError(
            f"secret must be whsec_ and {_SHORTEST_KEY} or more random bytes in base64, "
            "as from: echo whsec_$(openssl rand -base64 32)"
        )


class Tenant(BaseModel, frozen=True, extra="forbid"):
    tokens: list[Annotated[SecretStr, AfterValidator(_check_token)]] = []
    queue_limit: int | None = Field(default=None, ge=1, le=2**53, strict=True)
    webhook: Webhook | None = None


class Tenants(BaseModel, frozen=True, extra="forbid"):
    """What a tenants file says."""

    tenants: dict[TenantName, Tenant] = {}
    _owners: dict[bytes, str] = {}

    def queue_limit(self, tenant: str) -> int | None:
        return self.tenants[tenant].queue_limit if tenant in self.tenants else None

    def webhook(self, tenant: str) -> Webhook | None:
        return self.tenants[tenant].webhook if tenant in self.tenants else None

    def owner_of(self, token: bytes) -> str | None:
        """Looked up by its hash, so that the time taken says nothing about any token."""
        return self._owners.get(sha256(token).digest())

    @model_validator(mode="after")
    def _index_tokens(self) -> Self:
        for name, tenant in self.tenants.items():
            for token in tenant.tokens:
                digest = sha256(token.get_secret_value().encode()).digest()
                if (owner := self._owners.setdefault(digest, name)) != name:
                    raise ValueError(f"{owner} and {name} have the same token")
        return self


class TenantsFile:
    """Follows the file as it changes. A bad file is an error at first, and later a warning."""

    def __init__(self, path: Path | None) -> None:
        self._path = path
        self._content: bytes | None = None
        self._tenants = Tenants()
        self._complaint = ""
        self._read()

    @property
    def current(self) -> Tenants:
        try:
            self._read()
            self._complaint = ""
        except BadSettings as error:
            if str(error) != self._complaint:
                log.error("%s; keeping the tenants as they were", error)
            self._complaint = str(error)
        return self._tenants

    def _read(self) -> None:
        """Reading is as cheap as asking when the file last changed, and cannot miss a change."""
        if not self._path:
            return
        try:
            content = self._path.read_bytes()
            if content != self._content:
                if not content:  # As it is for a moment while being saved.
                    raise ValueError("it is empty; for no tenants, write [tenants]")
                self._tenants = Tenants.model_validate(tomllib.loads(content.decode("utf-8-sig")))
                self._content = content
        except (OSError, ValueError) as error:
            raise BadSettings(f"SUDOKUQ_TENANTS_FILE {self._path}: {_cause(error)}") from None


def _cause(error: OSError | ValueError) -> str:
    """Without any value from the file, which may be a token."""
    if isinstance(error, ValidationError):
        first = error.errors()[0]
        where = ".".join(str(step) for step in first["loc"] if step != "[key]")
        return f"{where}{where and ': '}{first['msg'].removeprefix('Value error, ')}"
    return str(error.strerror if isinstance(error, OSError) else error)
