"""The supervisor's messages to the host: a line of JSON each, then any bytes that it announces."""

import json
import os
import threading


class Channel:
    """Takes over standard output, through a descriptor that no case inherits."""

    def __init__(self) -> None:
        self._file = os.fdopen(os.dup(1), "wb", buffering=0)
        self._mutex = threading.Lock()
        os.dup2(2, 1)

    def send(self, event: str, data: bytes = b"", **facts: object) -> None:
        header = json.dumps(dict(facts, event=event, size=len(data)))
        rest = memoryview(header.encode() + b"\n" + data)
        with self._mutex:
            while rest:
                rest = rest[self._file.write(rest) :]

    def close(self) -> None:
        self._file.close()
