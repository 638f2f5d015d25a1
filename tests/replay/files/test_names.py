from replay.files.names import safe_name


def test_any_name_gives_a_safe_and_distinct_file_name():
    names = ["a", "A", "a/b", "a b", "a-b", "../x", "", "é", "è", "x" * 300, "x" * 301, "\0", "\ud800"]
    files = list(map(safe_name, names))
    assert len({name.lower() for name in files}) == len(names)
    assert all(name.isascii() and len(name) < 80 and set(name).isdisjoint("./\\+ \0") for name in files)
