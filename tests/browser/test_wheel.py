import re
import subprocess
import sys
from types import SimpleNamespace

from playwright.sync_api import expect

from tests.support.boards import CLASHING
from tests.support.browser import choose_file, download, press
from tests.support.processes import ROOT, Process, environment, eventually, unused_port


def test_dev_from_an_installed_wheel_prints_the_address_of_its_page(real_redis, visit, tmp_path):
    def python(*arguments, **options):
        return subprocess.check_output([sys.executable, *arguments], text=True, **options)

    python("-m", "hatchling", "build", "--target=wheel", f"--directory={tmp_path}", cwd=ROOT)
    site, (wheel,) = tmp_path / "site", tmp_path.glob("*.whl")
    python("-m", "pip", "install", "--no-deps", "--no-index", f"--target={site}", wheel)
    env = environment() | {"PYTHONPATH": str(site)}
    assert python("-c", "import sudokuq; print(sudokuq.__file__)", env=env).startswith(str(site))

    ports = [f"--port={unused_port()}", f"--redis-port={unused_port()}"]
    dev = Process([site / "bin/sudokuq", "dev", "-c1", *ports], tmp_path / "log", env, tmp_path)
    try:
        eventually(lambda: "Ready" in dev.output, timeout=120)  # Numba compiles this copy anew.
        page = visit(SimpleNamespace(url=re.search(r"web page: (\S+)", dev.output)[1]))
        press(page, "Killer")
        press(page, "Count solutions")
        expect(page.locator("#verdict")).to_contain_text("exactly one solution")
        page.get_by_role("link", name="File").click()
        choose_file(page, "one.txt", CLASHING)
        assert "Row 1 repeats 5" in download(page, "HTML report").text
    finally:
        dev.kill()
