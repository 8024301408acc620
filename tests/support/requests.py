"""Talking to a gateway."""

import httpx


def connect(gateway):
    return httpx.Client(base_url=gateway.url, timeout=60, trust_env=False)


def problem(response, status):
    assert (response.status_code, response.headers["content-type"]) == (
        status,
        "application/problem+json",
    )
    assert len(response.content) < 1_000
    assert response.json()["status"] == status
    return response.json()
