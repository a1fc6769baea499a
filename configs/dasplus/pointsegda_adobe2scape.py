_base_ = ['./pointsegda_base.py']
train_dataloader = dict(dataset=dict(source='adobe', target='scape'))
val_dataloader = dict(dataset=dict(domain='adobe'))
test_dataloader = dict(dataset=dict(domain='scape'))
