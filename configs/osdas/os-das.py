# OS-DAPS, then the adapters learn from pseudo-labels chosen by entropy. The
# selector is ours, since the thesis's collapses; see os-das-literal.py.
_base_ = ['./os-daps.py', '../_base_/schedules/circles.py']

method = dict(name='os-das')
stages = dict(
    phase2=dict(
        _base_.circles,
        trainable=['adapter'],
        selector=dict(
            type='EntropyQuotaSelector',
            among_known=True,
            known_ratio=0.7,
            unknown_ratio=0.3)))
