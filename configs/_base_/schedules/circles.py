# The self-paced circles that DACS and SPL share.
circles = dict(
    epochs=[50] + [10] * 9,
    objectives=dict(pseudo=1.0),
    selector=dict(type='ConfidenceSelector', threshold=0.8, step=0.01))
