"""Runs a command with a cache limit of two and a half times the folder's largest entry."""

import os
import pathlib
import sys

blocks = max(entry.stat().st_size for entry in pathlib.Path(sys.argv[1]).iterdir()) // 4096 + 1
os.environ["KILN_CACHE_SIZE"] = f"{blocks * 10}K"
os.execv(sys.argv[2], sys.argv[2:])
