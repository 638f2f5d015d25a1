import os
import shutil

import pytest

from tests.support.paths import ROOT

NODE_MODULES = ROOT / "node_modules"

needs_node = pytest.mark.skipif(
    not (shutil.which("node") and NODE_MODULES.exists()) and not os.environ.get("CI"),
    reason="Node and the packages of package.json are not installed",
)
