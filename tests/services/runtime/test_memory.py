import subprocess
import sys

AFTER_AN_OUTAGE = """
import gc, psutil
from lysite.memory import reuse_freed_memory
from lysite_services.runtime.memory import release_memory

def failed_batch():
    features = bytearray(1 << 20)
    try:
        raise OSError
    except OSError as error:
        kept = error  # as a future keeps it

gc.set_threshold(100_000)
reuse_freed_memory()
sizes = [psutil.Process().memory_info().rss]
for _ in range(100):
    failed_batch()
above_them = bytearray(1 << 20)
sizes.append(psutil.Process().memory_info().rss)
release_memory()
print(*(size - sizes[0] >> 20 for size in (sizes[1], psutil.Process().memory_info().rss)))
"""


def test_the_batches_of_failed_calls_are_given_back_to_the_system():
    held, left = map(int, subprocess.check_output([sys.executable, "-c", AFTER_AN_OUTAGE]).split())
    assert held > 90
    assert left < 10
