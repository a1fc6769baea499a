"""The selectors of DAS+, on made-up clusters whose truth is known."""
import pytest
import torch
import torch.nn.functional as F
from torch.testing import assert_close

from mmdas import ops
from mmdas.engine import Evidence
from mmdas.engine.graph_selector import GraphSelector, NoveltySelector, otsu
from mmdas.engine.selectors import ShareSelector, Source


def clusters(*sizes):
    """Give features around one axis for each class, and their classes."""
    labels = torch.arange(len(sizes)).repeat_interleave(torch.tensor(sizes))
    return 12 * F.one_hot(labels, 8) + torch.randn(len(labels), 8), labels


def given(features, labels):
    return Source(lambda: features, lambda: labels)


def test_diffusion_solves_its_equation():
    features, values = torch.randn(40, 6), torch.rand(40, 3)
    u, s, _ = torch.linalg.svd(features - features.mean(0), False)
    unit = F.normalize(u * s.sqrt())
    links = torch.zeros(40, 40).scatter_(
        1, torch.cdist(unit, unit).argsort(1)[:, :4], 1.0)
    average = F.normalize(links + links.T, p=1)
    expected = torch.linalg.solve(torch.eye(40) - 0.6 * average, 0.4 * values)
    actual = ops.diffuse(values, ops.similar_links(features, 4), 0.6)
    assert_close(actual, expected)


def test_otsu_has_the_least_spread_within_its_groups():
    values = torch.cat([torch.randn(30), 3 + 2 * torch.randn(9)])
    ordered = values.sort().values
    best = min(range(1, 39), key=lambda n: sum(
        (part - part.mean()).square().sum()
        for part in (ordered[:n], ordered[n:])))
    assert (values < otsu(values)).sum() == best


@pytest.mark.parametrize('sizes', [(150, 150, 150), (400, 40, 120),
                                   (200, 0, 200)])
def test_neighbours_mend_stray_answers_whatever_the_class_sizes(sizes):
    features, truth = clusters(*sizes)
    stray = torch.arange(len(truth)) % 7 == 0
    answers = torch.where(stray, 2 * (truth == 0), truth)
    scores = (F.one_hot(answers, 3) * (3.0 - 2 * stray[:, None])).softmax(1)
    labels = GraphSelector()(Evidence(scores, 0, features))
    assert (labels == truth).float().mean() > 0.99


def test_a_class_that_the_graph_outvotes_keeps_its_surer_half():
    features, _ = clusters(300)
    logits = torch.tensor([3.0, 0]).repeat(300, 1)
    logits[:4, 1] = torch.tensor([4, 7, 5, 6])
    labels = GraphSelector()(Evidence(logits.softmax(1), 0, features))
    assert labels.nonzero().flatten().tolist() == [1, 3]


def test_a_doubtful_group_goes_to_the_overlooked_class_only_if_sizes_allow():
    def label_of_doubtful(*sizes):
        features, group = clusters(*sizes)
        scores = torch.tensor([[0.95, 0.05], [0.05, 0.95], [0.6, 0.4]])
        labels = GraphSelector()(Evidence(scores[group], 0, features))
        return labels[group == 2].unique().tolist()

    assert label_of_doubtful(150, 100, 50) == [1]
    assert label_of_doubtful(500, 50, 50) == [0]


@pytest.mark.parametrize('unknown, wavers', [(40, True), (600, True),
                                             (200, False)])
def test_novel_clouds_are_found_whatever_their_share(unknown, wavers):
    features, truth = clusters(100, 100, unknown)
    answers = torch.where(truth == 2, torch.arange(len(truth)) % 2, truth)
    source = clusters(100, 100)
    scores = 2 * F.one_hot(answers, 3) + 0.2 * torch.randn(len(truth), 3)
    scores[truth == 2] /= 1 + wavers
    labels = NoveltySelector()(
        Evidence(scores.softmax(1), 0, features, given(*source)))
    chosen = labels >= 0
    assert chosen.float().mean() > 0.7
    assert (labels == truth)[chosen].float().mean() > 0.9


@pytest.mark.parametrize('sizes', [(150, 150), (300, 30)])
def test_a_closed_target_gets_no_unknown_label(sizes):
    features, truth = clusters(*sizes)
    scores = 2 * F.one_hot(truth, 3) + 0.2 * torch.randn(len(truth), 3)
    evidence = Evidence(scores.softmax(1), 0, features + 0.5,
                        given(*clusters(100, 100)))
    assert torch.equal(NoveltySelector()(evidence), truth)
    assert (NoveltySelector(neglect=1)(evidence) == 2).float().mean() > 0.1


@pytest.mark.parametrize('selector', [GraphSelector(), NoveltySelector()])
def test_two_equal_clouds_get_valid_labels(selector):
    source = torch.ones(2, 4), torch.tensor([0, 1])
    labels = selector(Evidence(torch.eye(3)[[0, 0]], 0, torch.ones(2, 4),
                               given(*source)))
    assert labels[0] == labels[1] and labels[0] in (-1, 0)


def test_parts_are_pulled_to_the_source_s_shares_but_not_made_up():
    height = torch.linspace(0, 1, 100)
    source = (height > 0.5).long().repeat(4, 1)
    # One cloud has its border too high, and the other has no upper part.
    upper = torch.cat([(8 * (height - 0.7)).sigmoid(), 0 * height + 1e-3])
    evidence = Evidence(torch.stack([1 - upper, upper], 1),
                        source=given(None, source))
    labels = ShareSelector(threshold=0)(evidence).view(2, 100)
    assert labels.sum(1).tolist() == [50, 0]

    source[0] = 0  # Now a cloud may lack the upper part, or be all lower.
    source[1] = 1
    assert ShareSelector(threshold=0)(evidence)[:100].sum() == 30


def test_the_least_sure_clouds_get_no_label_for_any_point():
    source = torch.tensor([[0, 1]] * 4)
    sure = torch.tensor([0.9, 0.7, 0.99, 0.8])
    first = torch.stack([sure, 1 - sure], 1).flatten()
    labels = ShareSelector(threshold=0, cloud_ratio=0.5)(Evidence(
        torch.stack([first, 1 - first], 1), source=given(None, source)))
    assert labels.view(4, 2).tolist() == [[0, 1], [-1, -1], [0, 1], [-1, -1]]
