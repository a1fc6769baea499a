# Users' own scenes; see folders.py.
_base_ = ['./scenes.py', '../presets/safeguards.py', '../default_runtime.py']
