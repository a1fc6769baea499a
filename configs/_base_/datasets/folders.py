# Users' own domains. `mmdas adapt` fills in the paths and the class names.
_base_ = ['./pair.py', '../presets/safeguards.py', '../default_runtime.py']

train_dataloader = dict(sampler=dict(clouds_per_epoch=3600))
