import runpy
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_array_equal

EXAMPLES = Path(__file__).parent.parent / "examples"


def run(example, *arguments):
    command = [sys.executable, EXAMPLES / example, *map(str, arguments)]
    return subprocess.run(command, capture_output=True, text=True, timeout=200)


def test_hello_runs():
    assert "(10000, 53, 3, 4)" in run("hello.py").stdout


def test_shards_equal_one_process_and_resume(rig, tmp_path):
    options = [tmp_path, "--characters", 230, "--frames", 6, "--chunk", 50]
    assert "wrote 5 chunks" in run("shard.py", *options).stdout
    shard, paths = runpy.run_path(str(EXAMPLES / "shard.py")), sorted(tmp_path.glob("*.npy"))
    whole = shard["positions"](rig, shard["Job"](230, 6, 230, 1), 0, 230)
    assert np.abs(whole[5] - whole[0]).max() > 0.2

    paths[1].unlink()
    paths[4].rename(paths[4].with_suffix(".partial"))
    kept = paths[0].stat().st_mtime_ns
    assert "wrote 2 chunks" in run("shard.py", *options).stdout and paths[0].stat().st_mtime_ns == kept
    assert_array_equal(np.concatenate([np.load(path) for path in paths], axis=1).view("u4"), whole.view("u4"))
    assert "another job" in run("shard.py", *options, "--seed", 2).stderr


def run_manual(page):
    manual, names = (EXAMPLES / f"../../../docs/{page}.md").read_text(), {}
    exec(manual.split("```python\n")[1].split("```")[0], names)
    return names


def test_manuals_example_runs():
    names = run_manual("embedding")
    assert names["heads"].shape == (10_000, 3) and (names["heads"][:, 1] > 1.3).all()


def test_manuals_arrays_and_export_run(tmp_path, monkeypatch):
    pytest.importorskip("pxr", reason="install the `usd` extra to test it")
    monkeypatch.chdir(tmp_path)
    assert run_manual("meshes")["vertices"][-1, 2, 0, 0] == pytest.approx(-np.sin(2), abs=2e-3)
    run_manual("export")
    assert sorted(path.name for path in tmp_path.iterdir()) == ["crowd.glb", "crowd.usdz"]
