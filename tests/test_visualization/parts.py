"""A tiny model, predictions made to order, and a reader for the page."""
import base64
import html
import re

import numpy as np
import torch

from mmdas.datasets import DomainDataset
from mmdas.engine.prediction import Predictions
from mmdas.models import CloudClassifier, PartSegmentor


def load(path, classes):
    return DomainDataset(path, 'all', classes, num_points=32)


def tiny_model(num_classes, neck=True, segments=False, seed=0):
    torch.manual_seed(seed)
    model = (PartSegmentor if segments else CloudClassifier)(
        backbone=dict(type='AdapterDGCNN', num_samples=4, fa_channels=[16],
                      gf_channels=[[8], [8]], adapter_channels=4),
        head=dict(type='PointHead' if segments else 'CloudHead',
                  channels=[8, 8, 8] if segments else [8, 8],
                  num_classes=num_classes),
        neck=neck and dict(type='DAPSNeck', hidden_channels=8, out_channels=8,
                           keep_ratio=0.75))
    if neck:  # Its batch norms have seen data, as after training.
        model.neck(model.backbone(torch.randn(4, 32, 3)))
    return model


def predicted(dataset, scores):
    features = np.random.default_rng(0).normal(size=(len(scores), 4))
    return Predictions(dataset, np.arange(len(scores)), np.array(scores),
                       features)


def section(page, name):
    return re.search(f'<section id="{name}".*?</section>', page, re.S)[0]


def words(markup):
    markup = re.sub(r'<(style|script).*?</\1>', '', markup, flags=re.S)
    return ' '.join(html.unescape(re.sub('<[^>]*>', ' ', markup)).split())


def clouds(markup):
    """Give each canvas's points (N, 3) and colours (N, 3)."""
    return [
        (np.frombuffer(base64.b64decode(xyz), '<u2').reshape(-1, 3) / 32767.5 -
         1, np.frombuffer(base64.b64decode(rgb), 'u1').reshape(-1, 3) / 255)
        for xyz, rgb in re.findall('data-points="(.*?)" data-colours="(.*?)"',
                                   markup)]
