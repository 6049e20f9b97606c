"""A script around the real psiblast, to make it misbehave."""

import psutil

from tests.support import wait_until


class StandIn:
    def __init__(self, folder, real):
        self.folder = folder
        self._real = real
        self._started = folder / "started"
        folder.mkdir()
        self._started.touch()

    def does(self, script, version="2.12.0+"):
        """In `script`, `real` is the real search, and `hang` starts a process that never ends."""
        program = self.folder / "psiblast"
        program.write_text(
            f"""#!/bin/sh
            [ "$1" = -version ] && echo "psiblast: {version}" && exit
            real() {{ "{self._real}" "$@"; }}
            hang() {{ sleep 600 & echo $! >> "{self._started}"; wait; }}
            {script}
            """
        )
        program.chmod(0o755)

    def hung_process(self):
        return int(wait_until(lambda: self._started.read_text().split(), "psiblast to start")[-1])


def has_ended(pid):
    try:
        return psutil.Process(pid).status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True
