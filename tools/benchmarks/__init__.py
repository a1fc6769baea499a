"""The parts of ``tools/benchmark.py``, and the baselines that it runs."""
