"""What the program shows on a terminal."""

import contextlib
import fcntl
import os
import pty
import struct
import subprocess
import termios

from support.command import BINARY


def on_terminal(whycuda, *words, stream="stdout", columns=80, env=None):
    """All that is written to `stream`. A terminal hands it over in pieces, and late."""
    screen, terminal = pty.openpty()
    fcntl.ioctl(terminal, termios.TIOCSWINSZ, struct.pack("4H", 24, columns, 0, 0))
    environment = {**whycuda.environment, "TERM": "xterm", **(env or {})}
    streams = {"stdout": subprocess.DEVNULL, stream: terminal}
    shown = b""
    with subprocess.Popen([BINARY, *words], env=environment, **streams) as process:
        os.close(terminal)
        # Linux ends a terminal whose other side has closed with EIO.
        with contextlib.suppress(OSError):
            while chunk := os.read(screen, 4096):
                shown += chunk
    os.close(screen)
    assert process.returncode in (0, 1)
    return shown.decode().replace("\r\n", "\n")
