# GAST's self-paced self-training: the whole network, with the source.
spst = dict(
    epochs=[10] * 10,
    objectives=dict(source=1.0, pseudo=1.0),
    selector=dict(type='ConfidenceSelector', threshold=0.8, step=0.005),
    adapters=False,
    fade=0.5)
