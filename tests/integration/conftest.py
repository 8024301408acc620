import pytest

from tests.support.command import sudokuq


@pytest.fixture(params=["check", "submit --wait", "submit --wait --batch"])
def judge(request):
    """Each way of getting verdicts, which must all say the same."""
    url = None if request.param == "check" else request.getfixturevalue("service").url
    return lambda *args, **options: sudokuq(*request.param.split(), *args, url=url, **options)


@pytest.fixture
def write(tmp_path):
    def write_lines(lines, name="boards.txt"):
        (tmp_path / name).write_text("".join(f"{line}\n" for line in lines))
        return tmp_path / name

    return write_lines
