"""The configs, shipped in the wheel as ``mmdas.configs``."""
