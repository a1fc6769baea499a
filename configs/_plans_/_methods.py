# The rows that several plans share, and how each departs from its paper.
closed_set = [
    'source-only', 'das-plus', 'das', 'mlsp', 'oracle', 'spl', 'dacs', 'dann',
    'pointdan', 'rs', 'defrec', 'gast', 'glrv', 'gai', 'daps-spl', 'daps'
]
open_set = ['os-das-plus', 'os-das', 'os-baseline', 'osbp', 'os-daps']
parts = [
    'source-only', 'das-plus', 'mlsp', 'oracle', 'defrec', 'das', 'spl',
    'dacs', 'dann', 'rs', 'daps-spl', 'daps'
]

_last = 'the last epoch is scored'
_das = ('details that the thesis leaves open are ours, and adapters start at '
        f'zero; {_last}')
departures = {
    'source-only': f'no T-Net, 100 epochs at batch 18; {_last}',
    'oracle': f'no T-Net, 100 epochs at batch 18; {_last}',
    'spl': f"DACS's circles, without the source; {_last}",
    'dann': f'both domains pass the discriminator as one batch; {_last}',
    'pointdan': 'DGCNN in place of PointNet, domains aligned on z, one update '
    f'on the summed losses at the shared learning rate; {_last}',
    'rs': '3×3×3 cells, on the target, with weight 0.2 and no part in the '
    f'running statistics; {_last}',
    'defrec': f'boundary points keep their own cell; {_last}',
    'gast': 'batch norm and max pooling, a label for each rotation head, no '
    f'curvature weight, a threshold that reads no target label; {_last}',
    'glrv': 'built from the abstract alone, so every number is ours',
    'gai': 'the implicit task trains jointly with the classifier, on jittered '
    f"clouds, and GAST's self-training follows; {_last}",
    'mlsp':
    f'eight count bins, and a cosine that restarts each round; {_last}',
    'daps': _das,
    'daps-spl': _das,
    'dacs': _das,
    'das': _das,
    'os-daps': _das,
    'os-das': 'not the published selector (os-das-literal), which collapsed '
    'in our runs, but quotas of 70% and 30%, no threshold, and unknown by the '
    f'entropy among the known classes; {_das}',
    'os-das-literal': 'the threshold applies to the known classes, and on our '
    f'data nearly every cloud ends as unknown; {_das}',
    'os-baseline': f'the unknown loss has weight 0.2; {_last}',
    'osbp': f'DGCNN at the settings of DAS; {_last}',
}
del _last, _das
