import subprocess
import sys


def test_importing_the_package_and_its_help_load_nothing_heavy():
    code = "import sys, cdprecorder.cli; cdprecorder.cli.main(['--help'], standalone_mode=False); print(*sys.modules)"
    loaded = set(subprocess.check_output([sys.executable, "-c", code], text=True).split())
    assert loaded.isdisjoint({"aiohttp", "pydantic", "msgspec", "rich", "asyncio"})
