# For `--preset full`: the published width and 1,024 points, for the 960
# updates of six clouds that take DAS an hour of one core.
pairs = {
    'modelnet→scan': dict(
        source='objects/modelnet',
        target='objects/scan',
        source_up='z',
        target_up='z',
        classes=['cabinet', 'chair', 'lamp', 'monitor', 'sofa', 'table'],
        epochs=24)
}
rows = {
    method: dict(options={
        'train_dataloader.batch_size': 6,
        'train_dataloader.sampler.clouds_per_epoch': 240,
        'train_cfg.val_interval': 24})
    for method in ('source-only', 'das')
}
