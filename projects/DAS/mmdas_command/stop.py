"""End a command promptly on a signal."""
import os
import signal
import threading

STOPPED = 130  # The exit status that shells give for Ctrl-C.
_GRACE_SECONDS = 5


class Stop:
    """Turn Ctrl-C and SIGTERM into an interrupt that does end the command.

    A destructor can swallow the interrupt, and a thread that reads a large
    file can hold it up. So after a grace time, or on a second signal, the
    process just exits, which its files are written to survive.
    """

    def __init__(self, hint: str) -> None:
        self.asked = False
        self._message = f'\nmmdas: stopped.{hint}\n'
        self._pid = os.getpid()
        for number in (signal.SIGINT, signal.SIGTERM):
            signal.signal(number, self._interrupt)

    def _interrupt(self, number: int, frame: object) -> None:
        if os.getpid() == self._pid:  # Loaders' workers inherit the handler.
            if self.asked:
                self._force()
            self.asked = True
            # Torch's handler would raise anew for each worker that stops.
            if hasattr(signal, 'SIGCHLD'):
                signal.signal(signal.SIGCHLD, lambda *_: None)
            timer = threading.Timer(_GRACE_SECONDS, self._force)
            timer.daemon = True
            timer.start()
        raise KeyboardInterrupt

    def _force(self) -> None:
        try:
            self.announce()
        finally:
            os._exit(STOPPED)

    def announce(self) -> None:
        """Say, once, that the command has stopped."""
        message, self._message = self._message, ''
        os.write(2, message.encode())
