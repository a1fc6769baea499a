# Where the small preset and runs on users' data depart from the papers, so
# that self-training does not starve classes; see docs/methods.md.
by_type = dict(
    StreamSampler=dict(even=True),
    ConfidenceSelector=dict(min_ratio=0.3))
