"""Bring what an earlier release saved into today's form."""

FORMAT_VERSION = 2
_YAW = 'YawAlignment'


def upgrade_architecture(model: dict) -> None:
    """Move format 1's ``square_up`` out of the backbone, in place."""
    backbone = model.get('backbone') or {}
    if 'square_up' in backbone:
        model['align'] = dict(type=_YAW) if backbone.pop('square_up') else None


def upgrade(contents: dict) -> dict:
    """Turn a model file or checkpoint of format 1 into format 2, in place."""
    meta = contents.get('meta') or {}
    if meta.get('format_version') != 1:
        return contents
    meta.update(format_version=FORMAT_VERSION, upgraded=True)
    upgrade_architecture(meta['model'])
    if 'open_set' in meta['dataset_meta']:
        meta['dataset_meta']['task'] = (
            'segmentation' if meta['model']['type'] == 'PartSegmentor' else
            'classification')
    identity = contents.get('identity', {})
    if identity.pop('model.backbone.square_up', False):
        identity['model.align.type'] = _YAW
    if saved := contents.get('pseudo_labels'):
        labels = saved.pop('labels')
        saved['selections'] = dict(pseudo=[labels, None]) if labels else {}
    return contents
