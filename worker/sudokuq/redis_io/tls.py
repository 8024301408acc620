"""TLS connections to servers that a Cluster or a Sentinel announces by IP address.

Hosted services, such as Azure's, give all nodes a certificate for the name in the URL alone. So a
certificate that is not for the node's address is checked against that name instead.
"""

import ssl
from collections.abc import Mapping
from typing import Any

import redis
import redis.asyncio

_IP_ADDRESS_MISMATCH = 64  # OpenSSL's X509_V_ERR_IP_ADDRESS_MISMATCH.


class NodeConnection(redis.SSLConnection):
    def __init__(self, *, url_host: str, **options: Any) -> None:
        super().__init__(**options)
        self._url_host, self._expects_url_host = url_host, False

    def _connect(self) -> Any:
        self._expects_url_host = False
        try:
            return super()._connect()
        except ssl.SSLCertVerificationError as error:
            if error.verify_code != _IP_ADDRESS_MISMATCH:
                raise
        self._expects_url_host = True
        return super()._connect()

    def _wrap_socket_with_ssl(self, sock: Any) -> Any:
        address: str = self.host
        if self._expects_url_host:
            self.host: str = self._url_host  # redis-py checks the certificate against this.
        try:
            return super()._wrap_socket_with_ssl(sock)
        finally:
            self.host = address


class AsyncNodeConnection(redis.asyncio.SSLConnection):
    def __init__(self, *, url_host: str, **options: Any) -> None:
        super().__init__(**options)
        self._url_host, self._expects_url_host = url_host, False

    async def _connect(self) -> Any:
        self._expects_url_host = False
        try:
            return await super()._connect()
        except ssl.SSLCertVerificationError as error:
            if error.verify_code != _IP_ADDRESS_MISMATCH:
                raise
        self._expects_url_host = True
        return await super()._connect()

    def _connection_arguments(self) -> Mapping[str, Any]:
        name = self._url_host if self._expects_url_host else self.host
        return {**super()._connection_arguments(), "server_hostname": name}


def node_options(options: Mapping[str, Any]) -> dict[str, Any]:
    """Return what to add to a URL's connection options for its nodes, if it asks for TLS."""
    classes = {
        redis.SSLConnection: NodeConnection,
        redis.asyncio.SSLConnection: AsyncNodeConnection,
    }
    if options.get("connection_class") not in classes:
        return {}
    return {"connection_class": classes[options["connection_class"]], "url_host": options["host"]}
