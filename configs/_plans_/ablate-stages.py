# How often DAPS samples.
_base_ = ['./pointda.py']

rows = {
    f'K = {value}': dict(
        method='daps',
        options={'model.neck.num_stages': value})
    for value in (0, 1, 2, 3, 4)
}
rows['_delete_'] = True
