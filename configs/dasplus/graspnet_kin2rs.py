_base_ = ['./graspnet_base.py']
train_dataloader = dict(dataset=dict(source='kinect', target='realsense'))
val_dataloader = dict(dataset=dict(domain='kinect'))
test_dataloader = dict(dataset=dict(domain='realsense'))
