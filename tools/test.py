"""The same as ``mmdas test``; see ``--help``."""
import sys

from mmdas_command import main

if __name__ == '__main__':
    main(['test', *sys.argv[1:]])
