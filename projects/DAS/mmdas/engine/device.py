"""Choose where a run computes."""
import torch
from mmengine.device import utils

from ..errors import MMDASError


def choose_device(name: str | None = None) -> torch.device:
    """Check a device's name; by default take CUDA if it is there, or the CPU.

    MMEngine would also take Apple's MPS and others, which lack float64.
    """
    try:
        device = torch.device(
            name or ('cuda' if torch.cuda.is_available() else 'cpu'))
    except RuntimeError:
        raise MMDASError(f'--device {name} is no device. Give cpu, cuda or '
                         'cuda:N.') from None
    if device.type == 'cuda' and (device.index or 0) >= (
            count := torch.cuda.device_count()):
        raise MMDASError(f'--device {name}: torch sees {count} GPU(s). Give '
                         'one of those, or cpu.')
    return device


def use_device(name: str | None) -> None:
    """Make MMEngine train on a device of :func:`choose_device`."""
    device = choose_device(name)
    if device.type not in ('cpu', 'cuda'):
        raise MMDASError(f'--device {name}: training runs on cpu or cuda.')
    if device.type == 'cuda' and device.index is not None:
        torch.cuda.set_device(device)
    # The Runner has no argument for it, and asks this wherever it moves data.
    utils.DEVICE = device.type


def on_gpu() -> bool:
    """Tell whether :func:`use_device` chose a GPU."""
    return utils.get_device() == 'cuda'
