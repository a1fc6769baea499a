_base_ = ['./graspnet_base.py']
train_dataloader = dict(dataset=dict(source='synthetic', target='kinect'))
val_dataloader = dict(dataset=dict(domain='synthetic'))
test_dataloader = dict(dataset=dict(domain='kinect'))
