#!/bin/sh
# numba reads only a cache that it may also write: on another kind of CPU it has to compile again.
set -e
[ -d "$NUMBA_CACHE_DIR" ] || cp -R /opt/lysite/kernels "$NUMBA_CACHE_DIR"
exec "$@"
