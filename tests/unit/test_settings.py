"""Reading secret settings from the files that SUDOKUQ_*_FILE variables name."""

import pytest

from sudokuq import BadSettings
from sudokuq.settings import Settings


@pytest.mark.parametrize(
    "name", ["redis_url", "celery_result_backend", "api_token", "metrics_token"]
)
def test_a_secret_comes_from_a_file_as_editors_save_it(name, tmp_path, monkeypatch):
    (tmp_path / "secret").write_bytes(b"\xef\xbb\xbfredis://:hidden@127.0.0.1\r\n")
    monkeypatch.setenv(f"SUDOKUQ_{name.upper()}_FILE", str(tmp_path / "secret"))
    assert getattr(Settings.load(), name).get_secret_value() == "redis://:hidden@127.0.0.1"
    assert getattr(Settings.load(**{name: "redis://own"}), name).get_secret_value() == "redis://own"
    monkeypatch.setenv(f"SUDOKUQ_{name.upper()}", "redis://other")
    with pytest.raises(BadSettings, match="not both"):
        Settings.load()


@pytest.mark.parametrize(
    ("content", "cause"), [(None, "No such file"), (b"\n", "empty"), (b"\xff\xfeh", "UTF-8")]
)
def test_a_bad_file_never_means_no_token(content, cause, tmp_path, monkeypatch):
    if content:
        (tmp_path / "hidden").write_bytes(content)
    monkeypatch.setenv("SUDOKUQ_API_TOKEN_FILE", str(tmp_path / "hidden"))
    with pytest.raises(BadSettings, match=f"SUDOKUQ_API_TOKEN_FILE: .*{cause}") as caught:
        Settings.load()
    assert "hidden" not in str(caught.value)
