_base_ = ['./graspnet_base.py']
train_dataloader = dict(dataset=dict(source='realsense', target='kinect'))
val_dataloader = dict(dataset=dict(domain='realsense'))
test_dataloader = dict(dataset=dict(domain='kinect'))
