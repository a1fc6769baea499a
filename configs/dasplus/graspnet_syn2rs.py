_base_ = ['./graspnet_base.py']
train_dataloader = dict(dataset=dict(source='synthetic', target='realsense'))
val_dataloader = dict(dataset=dict(domain='synthetic'))
test_dataloader = dict(dataset=dict(domain='realsense'))
