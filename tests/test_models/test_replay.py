"""Replaying steps, with a stand-in for CUDA graphs that runs on the CPU."""
import pytest
import torch
from torch.utils._python_dispatch import TorchDispatchMode
from torch.utils._pytree import tree_flatten, tree_map_only

from mmdas.errors import MMDASError
from mmdas.models.replay import Replay
from mmdas.ops import plain, primitives
from tests.steps import assert_replayed_as_eager, stages


class Graph(TorchDispatchMode):
    """Note operations, and later repeat them on the same memory. As on a GPU,
    recording leaves earlier tensors and the random state as they were."""

    recording = False

    def pool(self):
        return None

    def __enter__(self):
        self.calls, self.overwritten = [], []
        self.random_state, Graph.recording = torch.get_rng_state(), True
        return super().__enter__()

    def __torch_dispatch__(self, function, types, args=(), kwargs=None):
        # Batch norm does not declare that it updates its statistics.
        written = (args[:1] if function._schema.is_mutable else
                   args[3:5] if 'native_batch_norm.' in str(function) else ())
        self.overwritten += [(x.data, x.clone()) for x in written
                             if torch.is_tensor(x)]
        call = tree_map_only(torch.Tensor, lambda x: x.data, (args, kwargs))
        out = function(*args, **kwargs or {})
        if not function.is_view:
            self.calls.append((function, *call, [
                getattr(x, 'data', None) for x in tree_flatten(out)[0]]))
        return out

    def __exit__(self, *error):
        super().__exit__(*error)
        Graph.recording = False
        torch.set_rng_state(self.random_state)
        for x, earlier in reversed(self.overwritten):
            x.copy_(earlier)

    def replay(self):
        for function, args, kwargs, places in self.calls:
            out = tree_flatten(function(*args, **kwargs or {}))[0]
            for place, x in zip(places, out, strict=True):
                if place is not None:
                    place.copy_(x)


@pytest.fixture(autouse=True)
def graphs_on_the_cpu(monkeypatch):
    monkeypatch.setattr(primitives, '_bodies', lambda x: plain)
    for name, value in dict(
            CUDAGraph=Graph, graph=lambda graph, *_, **__: graph,
            is_current_stream_capturing=lambda: Graph.recording).items():
        monkeypatch.setattr(torch.cuda, name, value)


@pytest.mark.parametrize('method', ['das', 'das-plus', 'dann'])
def test_replayed_steps_give_what_eager_ones_do(method):
    assert_replayed_as_eager((method, 'objects', 'dgcnn'), 'cpu')


def test_a_recording_refuses_a_stale_backward_pass():
    model, batch = next(stages(('das-plus', 'objects', 'dgcnn'), 'cpu'))
    model.replay = Replay()
    *_, stale, _ = (model(**model.data_preprocessor(batch(), True),
                          mode='loss') for _ in range(4))
    with pytest.raises(MMDASError, match='cuda_graphs=False'):
        stale['loss_source'].backward()
