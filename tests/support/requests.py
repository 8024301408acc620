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


def rows_of(http, response):
    """Wait for the jobs that an uploaded file became, and return all their rows."""
    assert response.status_code == 202, response.text
    rows = []
    for job in response.json()["jobs"]:
        assert http.get(f"/v1/jobs/{job['id']}?wait=60").json()["state"] == "done"
        rows += http.get(f"/v1/jobs/{job['id']}/results").json()["rows"]
    return rows
