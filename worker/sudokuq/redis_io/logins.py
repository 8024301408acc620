"""The logins that redis-py asks for whenever it connects, so that a new password takes effect."""

from redis import CredentialProvider
from redis.connection import parse_url

from sudokuq.settings import Settings


class Login(CredentialProvider):
    """The user and password that SUDOKUQ_REDIS_URL now has."""

    def __init__(self, settings: Settings) -> None:
        self._settings = settings

    def get_credentials(self) -> tuple[str, ...]:  # type: ignore[override]
        """Return the arguments of the AUTH command, or none if there is no login."""
        login = self._login()
        if "username" in login:
            return login["username"], login.get("password", "")
        return (login["password"],) if "password" in login else ()

    async def get_credentials_async(self) -> tuple[str, ...]:  # type: ignore[override]
        return self.get_credentials()

    def _login(self) -> dict[str, str]:
        options: dict[str, str] = parse_url(self._settings.redis.redis_py_url)
        return options


class SentinelLogin(Login):
    """The Sentinels' own login from the URL, or else the primary's."""

    def _login(self) -> dict[str, str]:
        return dict(self._settings.redis.sentinel_login) or super()._login()
