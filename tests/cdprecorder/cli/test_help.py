from tests.support.processes import RUN_CLI, run_python


def test_importing_the_package_and_its_help_load_nothing_heavy():
    loaded = run_python(RUN_CLI, "--help").modules
    assert loaded.isdisjoint({"aiohttp", "pydantic", "msgspec", "rich", "asyncio"})
