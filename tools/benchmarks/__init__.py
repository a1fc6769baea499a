"""The parts of ``tools/benchmark.py``."""
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
# The baselines are the tests' references, and the tests are not installed.
sys.path.insert(0, str(ROOT))
