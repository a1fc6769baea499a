"""``python -m mmdas``."""
from mmdas_command import main

main()
