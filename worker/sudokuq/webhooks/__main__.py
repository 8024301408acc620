"""Run the sender, given its worker's process ID. It stops when that process does, or at SIGTERM."""

import asyncio
import os
import signal
import sys

from sudokuq.logs import set_up_logging
from sudokuq.settings import Settings
from sudokuq.webhooks.sender import send_webhooks


async def _main(worker: int) -> None:
    settings, stopped = Settings.load(), asyncio.Event()
    set_up_logging(settings)
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # At Ctrl-C, the worker stops this process.
    asyncio.get_running_loop().add_signal_handler(signal.SIGTERM, stopped.set)
    await send_webhooks(settings, lambda: not stopped.is_set() and os.getppid() == worker)


if __name__ == "__main__":
    asyncio.run(_main(int(sys.argv[1])))
