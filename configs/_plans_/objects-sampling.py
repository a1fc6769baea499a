# What DAPS's choice of points is worth, on modelnet→scan.
_base_ = ['./objects.py']

pairs = {'modelnet→scan': _base_.pairs['modelnet→scan'], '_delete_': True}
rows = {
    'learned': dict(method='daps'),
    'no sampling': dict(method='daps', options={'model.neck.num_stages': 0}),
    'random': dict(method='daps', options={'model.neck.mode': 'random'}),
    'farthest': dict(method='daps', options={'model.neck.mode': 'farthest'}),
    '_delete_': True,
}
