# The width of DACS's adapters.
_base_ = ['./pointda.py']

rows = {
    f'width = {value}': dict(
        method='das',
        options={'model.backbone.adapter_channels': value})
    for value in (4, 8, 16, 32, 64)
}
rows['_delete_'] = True
