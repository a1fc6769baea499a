# DefRec + PCM for parts, which deforms a ball in place of a cell.
_base_ = ['./defrec.py']

method = dict(batch_size=16)
model = dict(
    objectives=dict(position=dict(corruption=dict(type='BallDeformation'))))
stages = dict(
    phase1=dict(epochs=200, objectives=dict(mixup=0.95, position=0.05)))
