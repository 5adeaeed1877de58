"""The pages of the manual that need PyTorch, Triton or Arrow."""

import os
import sys
from pathlib import Path

from harness import BUILD
from manual import each_page, follow, needs_conda, script


@each_page(needs_conda)
def test_commands_run_and_print_what_is_shown(page):
    # A page that installs the package must find it nowhere else.
    site = Path("site").resolve() if "pip install" in script(page) else BUILD / "python"
    variables = {
        "PATH": f"{site}/bin:{Path(sys.executable).parent}:{BUILD}:{os.environ['PATH']}",
        "PYTHONPATH": str(site),
        "PYTHONDONTWRITEBYTECODE": "1",
        "PIP_TARGET": str(site),
        "PIP_NO_INDEX": "1",
        "TRITON_INTERPRET": "1",
        # torchrun's options, so that its ranks meet on the loopback interface, at a free port.
        "PET_RDZV_BACKEND": "c10d",
        "PET_RDZV_ENDPOINT": "127.0.0.1:0",
        "PET_LOCAL_ADDR": "127.0.0.1",
        "GLOO_SOCKET_IFNAME": "lo",
    }
    follow(page, {**os.environ, **variables})
