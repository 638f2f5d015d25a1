"""The shape of the source."""

from graphlib import TopologicalSorter

import grimp


def test_no_modules_import_each_other_in_a_circle():
    """Imports inside functions, and those for the type checker, count too."""
    graph = grimp.build_graph("cdprecorder", "replay", cache_dir=None)
    imported = {module: graph.find_modules_directly_imported_by(module) for module in graph.modules}
    order = list(TopologicalSorter(imported).static_order())
    assert order.index("replay.cassette.records") < order.index("cdprecorder.cli.grade")
