# OS-DAS with the selector as the thesis describes it. In our runs it ends by
# calling every cloud unknown; see README.md.
_base_ = ['./os-das.py']

method = dict(name='os-das-literal')
stages = dict(
    phase2=dict(
        selector=dict(
            among_known=False,
            known_ratio=0.1,
            unknown_ratio=0.1,
            floor=0.8,
            step=0.01)))
