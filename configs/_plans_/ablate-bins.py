# How many bins share MLSP's range of neighbour counts.
_base_ = ['./pointda.py']

rows = {
    f'K = {bins}': dict(
        method='mlsp',
        options={
            'model.objectives.cardinality.head.num_classes': bins,
            'model.objectives.cardinality.bin_width': 32 // bins,
        })
    for bins in (4, 8, 16, 32)
}
rows['_delete_'] = True
