# Adapt a trained s3dis_backbone.py to Area 5 without its labels: only the
# adapters learn, from pseudo-labels. Give the checkpoint as `load_from`.
_base_ = ['./s3dis_backbone.py']

custom_hooks = [dict(type='SelfPacedPseudoLabelHook')]
stages = dict(
    phase2=dict(
        epochs=[5, 1, 1, 1, 1],
        trainable=['adapter'],
        selector=dict(type='ConfidenceSelector', threshold=0.8, step=0.01)))
optim_wrapper = dict(
    optimizer=dict(_delete_=True, type='Adam', lr=1e-3, weight_decay=5e-5))
param_scheduler = None

# The stock pipelines, without the transforms that load and map labels.
_load, _, _, _crop, _colour, _pack = _base_.train_pipeline
train_dataloader = dict(
    sampler=dict(_delete_=True, type='StreamSampler', clouds_per_epoch=4096),
    dataset=dict(
        _delete_=True,
        type='PseudoLabelDataset',
        target=dict(
            _base_.test_dataloader.dataset, pipeline=_base_.eval_pipeline),
        pipeline=[_load, _crop, _colour, _pack]))
del _load, _, _crop, _colour, _pack
