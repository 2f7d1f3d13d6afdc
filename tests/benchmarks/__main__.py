import importlib
import os
import sys
import tempfile
from pathlib import Path

SECTIONS = ["samplers", "whole_sweep", "interfaces", "scale", "scheduling"]

os.environ.pop("PYTHONDONTWRITEBYTECODE", None)  # users' imports come from bytecode
for section in sys.argv[1:] or SECTIONS:
    if section not in SECTIONS:
        sys.exit(f"choose from {', '.join(SECTIONS)}")
    print(f"\n## {section}", flush=True)
    with tempfile.TemporaryDirectory() as folder:
        importlib.import_module(f"tests.benchmarks.{section}").main(Path(folder))
