# What DAS+'s squaring up is worth to other methods.
_base_ = ['./objects.py']

rows = {
    f'{method}, squared up': dict(
        method=method, options={'model.align': dict(type='YawAlignment')})
    for method in ('source-only', 'spl', 'oracle')
}
rows['_delete_'] = True
