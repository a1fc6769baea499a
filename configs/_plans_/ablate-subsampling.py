# Source-only training on 81% of the points.
_base_ = ['./pointda.py']

rows = {
    name: dict(
        method='source-only',
        options={
            'model.objectives.source.corruption':
            dict(type='Subsampling', share=0.81, farthest=name == 'farthest')
        })
    for name in ('farthest', 'random')
}
rows['_delete_'] = True
