custom_imports = dict(imports=['mmdas'])
default_scope = 'mmdet3d'
randomness = dict(seed=0)

optim_wrapper = dict(
    type='OptimWrapper',
    optimizer=dict(type='Adam', lr=1e-3, weight_decay=5e-5))
# The method's `stages` give the number of epochs and the learning-rate
# schedule. A max_epochs above 0 shrinks or stretches them to that total.
train_cfg = dict(by_epoch=True, max_epochs=0, val_interval=10)
auto_scale_lr = dict(enable=False, base_batch_size=18)

default_hooks = dict(
    runtime_info=dict(type='DeferredRuntimeInfoHook'),
    logger=dict(type='LoggerHook', interval=50),
    checkpoint=dict(
        type='SafeCheckpointHook',
        interval=5,
        max_keep_ckpts=2,
        save_param_scheduler=False),
    history=dict(type='HistoryHook'),
    sync_buffers=dict(type='SyncBuffersHook'))
custom_hooks = [dict(type='SelfPacedPseudoLabelHook')]

env_cfg = dict(
    mp_cfg=dict(mp_start_method='fork', opencv_num_threads=0),
    dist_cfg=dict(backend='nccl'))
visualizer = dict(
    type='CloudVisualizer',
    vis_backends=[
        dict(type='LocalVisBackend'),
        dict(type='TensorboardVisBackend')
    ])
log_processor = dict(type='LogProcessor', window_size=50, by_epoch=True)
log_level = 'INFO'
load_from = None
resume = False
