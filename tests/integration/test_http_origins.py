"""A gateway without a token refuses requests that come from other sites' pages.

These tests imitate a browser's headers. Those in tests/browser use a real browser.
"""

import pytest

from sudokuq import BadSettings, Client
from tests.support.boards import SMALL
from tests.support.requests import connect

ELSEWHERE = "http://elsewhere.test"


def submit(http, headers):
    return http.post("/v1/jobs", json={"board": SMALL}, headers=headers).status_code


@pytest.mark.parametrize(
    "headers",
    [
        {"Origin": ELSEWHERE},
        {"Origin": "null"},
        {"Origin": "http://127.0.0.1:1", "Sec-Fetch-Site": "same-site"},
        {"Sec-Fetch-Site": "cross-site", "Sec-Fetch-Dest": "document"},
        {"Host": "elsewhere.test", "Origin": ELSEWHERE},
        {"Host": "elsewhere.test", "Accept-Language": "en"},
        {"Host": "elsewhere.test"},
        {"Host": "a.internal.elsewhere.test:8000"},
        {"Host": "127.0.0.1.elsewhere.test"},
    ],
)
def test_another_sites_page_is_refused(http, headers):
    assert submit(http, headers) == 403


@pytest.mark.parametrize(
    "headers",
    [
        {"Host": "sudokuq.internal"},
        {"Host": "gateway:8000"},
        {"Host": "gateway.sudokuq_default:8000"},
        {"Host": "sudokuq.prod.svc"},
        {"Host": "sudokuq.prod.svc.cluster.local.:8000"},
        {"Host": "10.0.0.7:8000"},
        {"Host": "[fd00::7]:8000"},
        {"Host": "sudokuq.internal", "Accept-Language": "*", "Sec-Fetch-Mode": "cors"},
        {"Host": "localhost:8000", "Origin": "http://localhost:8000"},
    ],
)
def test_programs_and_the_gateways_own_page_are_served(http, headers):
    assert submit(http, headers) == 202


def test_a_health_check_may_use_any_name(http):
    assert http.get("/readyz", headers={"Host": "elsewhere.test"}).status_code == 200


def test_a_listed_origin_is_served(service):
    gateway = service.gateway(origins="https://Sudoku.test:443/, http://b.test:81")
    own = {"Host": "sudoku.test", "Origin": "https://sudoku.test"}
    with connect(gateway) as http:
        assert (submit(http, own), submit(http, {"Origin": ELSEWHERE})) == (202, 403)
        assert submit(http, {"Host": "b.test"}) == 202
    gateway.kill()


def test_a_scraper_with_its_token_may_use_any_name(service):
    gateway = service.gateway(metrics_token="secret")
    headers = {"Host": "elsewhere.test", "Authorization": "Bearer secret"}
    with connect(gateway) as http:
        codes = [http.get(path, headers=headers).status_code for path in ("/metrics", "/v1/status")]
    assert codes == [200, 403]
    gateway.kill()


def test_with_a_token_any_origin_is_served(service):
    gateway = service.gateway(api_token="secret")
    with connect(gateway) as http:
        assert submit(http, {"Origin": ELSEWHERE, "Authorization": "Bearer secret"}) == 202
    gateway.kill()


@pytest.mark.parametrize("origin", ["*", "sudoku.test", "http://sudoku.test/page"])
def test_a_setting_that_is_not_an_origin_is_refused(monkeypatch, origin):
    monkeypatch.setenv("SUDOKUQ_ORIGINS", origin)
    with pytest.raises(BadSettings, match="a scheme and a host"):
        Client()
