import pytest

from .jobs import Job, das


@pytest.fixture
def start(tmp_path):
    """Start jobs that share a new cache, and let none outlive the test."""
    jobs = []

    def start(command, **options):
        jobs.append(Job(command, tmp_path / f'console{len(jobs)}',
                        tmp_path / 'cache', **options))
        return jobs[-1]

    yield start
    for job in jobs:
        job.kill()


@pytest.fixture(scope='session')
def undisturbed(domains, tmp_path_factory):
    """The folder of a run on one process that met no fault."""
    root = tmp_path_factory.mktemp('undisturbed')
    Job(das(domains, root / 'run'), root / 'console',
        root / 'cache').succeeds()
    return root / 'run'
