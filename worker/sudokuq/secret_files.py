"""Secrets that are kept in files, which SUDOKUQ_<NAME>_FILE names, and can change at any time."""

import os
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Self

from pydantic import SecretStr

from sudokuq.errors import BadSettings


class FileSecret(SecretStr):
    """A secret that remembers its file."""

    def __init__(self, variable: str, path: Path) -> None:
        self._variable, self._path = variable, path
        super().__init__(self._read())

    @classmethod
    def named_by(cls, variable: str) -> Self | None:
        """Return the secret in the file that `<variable>_FILE` names, or None if that is unset."""
        if not (path := os.environ.get(f"{variable}_FILE")):
            return None
        if os.environ.get(variable):
            raise BadSettings(f"set {variable} or {variable}_FILE, not both")
        return cls(variable, Path(path))

    def reread(self, check: Callable[[str], object]) -> None:
        """Take the file's present contents, unless it is unusable or `check` raises ValueError."""
        with suppress(ValueError):
            secret = self._read()
            check(secret)
            self._secret_value = secret

    def _read(self) -> str:
        try:
            secret = self._path.read_text("utf-8-sig").strip()
        except OSError as error:
            # The path is left out, in case the secret itself was put in this variable by mistake.
            raise BadSettings(f"{self._variable}_FILE: {error.strerror}") from None
        except UnicodeError:
            raise BadSettings(f"{self._variable}_FILE: the file is not text in UTF-8") from None
        if not secret:
            raise BadSettings(f"{self._variable}_FILE: the file is empty")
        return secret


def reread(secret: SecretStr | None, check: Callable[[str], object] = str) -> str:
    """Bring a secret up to date if it has a file, and return it. No secret gives ""."""
    if isinstance(secret, FileSecret):
        secret.reread(check)
    return secret.get_secret_value() if secret else ""
