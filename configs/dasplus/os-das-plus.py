# DAS+ with an extra class, unknown, for clouds far from the source.
_base_ = ['./das-plus.py']

method = dict(name='os-das-plus', open_set=True, clouds_only=True)
stages = dict(phase2=dict(selector=dict(type='NoveltySelector'), guard=None))
