# Targets: `service` (the default) for every role, `evolution` with BLAST, `training` to make models in a cluster.
ARG BASE=debian:bookworm-slim

FROM ${BASE} AS python
RUN apt-get update \
    && apt-get install --yes --no-install-recommends ca-certificates python3 \
    && rm -rf /var/lib/apt/lists/*

FROM python AS build
RUN apt-get update \
    && apt-get install --yes --no-install-recommends python3-venv \
    && python3 -m venv /opt/uv \
    && /opt/uv/bin/pip install --no-cache-dir 'uv>=0.14,<0.15'
ENV UV_PROJECT_ENVIRONMENT=/opt/lysite UV_PYTHON=/usr/bin/python3 UV_NO_CACHE=1
WORKDIR /source
COPY pyproject.toml uv.lock ./
RUN /opt/uv/bin/uv sync --locked --no-dev --extra serve --no-install-project
COPY . .
RUN /opt/uv/bin/uv sync --locked --no-dev --extra serve --no-editable \
    && NUMBA_CACHE_DIR=/opt/lysite/kernels /opt/lysite/bin/python -m lysite.pipeline.warmup \
    && install docker/entrypoint.sh /opt/lysite/bin/entrypoint \
    && rm /opt/lysite/.lock

FROM python AS runtime
RUN useradd --uid 10001 --no-create-home --home-dir /tmp lysite && install -d -o lysite /data
COPY --from=build /opt/lysite /opt/lysite
# Only /tmp and /data are ever written, so the root filesystem can be read-only.
ENV PATH=/opt/lysite/bin:/usr/local/bin:/usr/bin:/bin:/usr/sbin:/sbin \
    HOME=/tmp \
    NUMBA_CACHE_DIR=/tmp/kernels \
    BENTOML_HOME=/tmp/bentoml \
    BENTOML_DO_NOT_TRACK=true \
    LYSITE_DATA_DIR=/data \
    LYSITE_MODEL_DIR=/models \
    LYSITE_HOST=0.0.0.0
WORKDIR /tmp
EXPOSE 8000 50051
ENTRYPOINT ["entrypoint"]
CMD ["lysite", "serve"]

FROM runtime AS evolution
RUN apt-get update \
    && apt-get install --yes --no-install-recommends ncbi-blast+ \
    && rm -rf /var/lib/apt/lists/*
USER 10001:10001

FROM build AS build-training
RUN /opt/uv/bin/uv sync --locked --no-dev --all-extras --no-editable && rm /opt/lysite/.lock

FROM evolution AS training
USER 0
RUN apt-get update \
    && apt-get install --yes --no-install-recommends curl libgomp1 mmseqs2 \
    && rm -rf /var/lib/apt/lists/*
COPY --from=build-training /opt/lysite /opt/lysite
USER 10001:10001

FROM runtime AS service
USER 10001:10001
