"""Run on two ranks: each takes a part of a batch that the twin takes whole."""
import torch
import torch.distributed as dist
from torch.testing import assert_close

from mmdas.models import AdapterDGCNN
from tools.benchmarks import textbook

from .twins import assert_same_gradients, assert_same_statistics, shaken

dist.init_process_group('gloo')
torch.manual_seed(0)
fast = shaken(AdapterDGCNN(num_samples=4, gf_channels=[[6], [8]],
                           fa_channels=[10], adapter_channels=0))
slow = textbook.DGCNN(fast)
fast = torch.nn.SyncBatchNorm.convert_sync_batchnorm(fast)
points = torch.randn(5, 16, 3).double() + torch.arange(5)[:, None, None]
mine = [slice(2), slice(2, 5)][dist.get_rank()]
actual, expected = fast(points[mine])['global_feat'], slow(points)[1]
assert_close(actual, expected[mine])
actual.sin().sum().backward()
expected.sin().sum().backward()
for parameter in fast.parameters():
    dist.all_reduce(parameter.grad)
assert_same_gradients(fast, slow)
assert_same_statistics(fast, slow)
dist.destroy_process_group()
