"""The ``mmdas`` command.

It stands outside the package, whose import loads torch and registers every
component, so that ``--help`` and usage errors are instant.
"""
import errno
import importlib
import io
import logging
import os
import sys
import threading
from argparse import Namespace
from collections.abc import Sequence

from .options import parse
from .stop import STOPPED, Stop

_NO_ROOM = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)


def _disk_is_full(error: object) -> bool:
    return isinstance(error, OSError) and error.errno in _NO_ROOM


def _hush_logs() -> None:
    """Keep the logs from printing tracebacks when the disk is full."""
    logging.raiseExceptions = False
    # TensorBoard's thread also hands its error to the main one.
    report = threading.excepthook
    threading.excepthook = lambda failure: (
        None if _disk_is_full(failure.exc_value) else report(failure))


def _how_to_continue(args: Namespace) -> str:
    if args.command == 'compare':
        return ' Run the same command again to continue.'
    return (' Add --resume to the same command to continue.'
            if 'resume' in args else '')


def _run(args: Namespace, hint: str) -> None:
    """Run a command, and turn what users can fix into a plain message."""
    try:
        cli = importlib.import_module('mmdas.cli')
    except ImportError as error:
        sys.exit(f'mmdas: {error}')
    from mmdas.datasets import ledger
    from mmdas.errors import is_out_of_memory

    with ledger.keep() as account:
        try:
            getattr(cli, args.command)(args)
        except Exception as error:
            if os.environ.get('MMDAS_TRACEBACK'):
                raise
            if _disk_is_full(error):
                cause = f'{error}. Make room on the disk.{hint}'
            elif isinstance(error, cli.MMDASError | OSError):
                cause = str(error)
            elif is_out_of_memory(error):
                cause = ('There is not enough memory. Close other programs, '
                         f'or use smaller files or batches.{hint}')
            else:
                raise
            sys.exit(f'mmdas: {cause}' + f'\n{account}' * bool(account.files))
    if account.files and os.environ.get('RANK', '0') == '0':
        print(account)


def main(argv: Sequence[str] | None = None) -> None:
    """Parse a command line, and run it until it ends or is stopped."""
    args = parse(sys.argv[1:] if argv is None else argv)
    hint = _how_to_continue(args)
    _hush_logs()
    if isinstance(sys.stdout, io.TextIOWrapper):  # for names in any script
        sys.stdout.reconfigure(errors='backslashreplace')
    stop = Stop(hint)
    try:
        _run(args, hint)
    except BaseException:
        # Libraries turn an interrupt into errors of their own.
        if not stop.asked:
            raise
        stop.announce()
        sys.exit(STOPPED)
