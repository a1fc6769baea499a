# OS-DAPS, then the adapters learn from pseudo-labels chosen by entropy.
_base_ = ['./os-daps.py', '../_base_/schedules/circles.py']

method = dict(name='os-das')
stages = dict(
    phase2=dict(
        _base_.circles,
        trainable=['adapter'],
        selector=dict(
            type='EntropyQuotaSelector', known_ratio=0.1, unknown_ratio=0.1)))
