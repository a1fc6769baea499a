"""The same as ``mmdas train``; see ``--help``."""
import sys

from mmdas_command import main

if __name__ == '__main__':
    main(['train', *sys.argv[1:]])
