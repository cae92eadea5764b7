ARG PYTHON_VERSION=3.13
FROM python:${PYTHON_VERSION}-slim AS base
ENV PIP_NO_CACHE_DIR=1 PIP_ROOT_USER_ACTION=ignore
# A new named volume takes its owner from this folder.
RUN useradd --uid 10001 cihist && install -d -o cihist /data

FROM base AS sync
RUN --mount=type=bind,target=/source pip install -c /source/constraints.txt "/source[app]"
COPY docker/entrypoint.py /usr/local/lib/cihist-entrypoint.py
USER cihist
ENTRYPOINT ["python", "/usr/local/lib/cihist-entrypoint.py"]
CMD ["cihist", "sync", "--every", "15m"]

FROM base AS datasette
RUN pip install datasette==0.65.7
COPY docker/datasette.yml /etc/datasette.yml
COPY docker/datasette /etc/datasette
USER cihist
