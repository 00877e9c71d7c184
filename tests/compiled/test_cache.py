import os
import subprocess
import sys

import pytest

SCRIPT = """
import nengo_cerebellum as nc

@nc.kernel
def double(x):
    return 2 * x

print(double(21), len(double.stats.cache_hits))
"""


@pytest.mark.skipif(sys.platform != "linux", reason="other systems cache elsewhere")
def test_kernels_are_cached_privately_where_no_usual_place_can_be_written(tmp_path):
    script, blocked = tmp_path / "script.py", tmp_path / "__pycache__"
    script.write_text(SCRIPT)
    blocked.touch()  # a file in a folder's place stops even root
    places = {"XDG_CACHE_HOME": blocked, "NUMBA_CACHE_DIR": blocked, "TMPDIR": tmp_path}

    def run():
        command = [sys.executable, script]
        return subprocess.check_output(command, env=os.environ | places, text=True)

    assert [run(), run()] == ["42 0\n", "42 1\n"]
    (folder,) = tmp_path.glob("nengo_cerebellum-*")
    folder.chmod(0o777)
    assert run() == "42 0\n"
