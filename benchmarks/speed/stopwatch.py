"""Runs a command, and prints its seconds, its CPU seconds and the peak memory of its largest process.

A process starts with its parent's peak memory, so the parent has to be as small as this script.
"""

import json
import resource
import subprocess
import sys
import time

if __name__ == "__main__":
    started = time.perf_counter()
    status = subprocess.call(sys.argv[1:], stdin=subprocess.DEVNULL, stdout=sys.stderr)
    seconds, used = time.perf_counter() - started, resource.getrusage(resource.RUSAGE_CHILDREN)
    peak = used.ru_maxrss * (1 if sys.platform == "darwin" else 1024) / 1e6
    print(json.dumps({"Seconds": seconds, "CPU seconds": used.ru_utime + used.ru_stime, "Peak MB": peak}))
    sys.exit(status)
