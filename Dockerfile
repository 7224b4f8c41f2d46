# One image for Beam's workers and for the command line: see docs/runners.md.
# Workers must have the launcher's minor version of Python, and its version of Beam.
ARG PYTHON=3.11

FROM apache/beam_python${PYTHON}_sdk:2.79.0 AS beam

FROM python:${PYTHON}-slim-trixie
COPY --from=beam /opt/apache/beam /opt/apache/beam

# The first spares each worker a virtual environment. Beam starts a process for each core, so NumPy gets one.
ENV RUN_PYTHON_SDK_IN_DEFAULT_ENVIRONMENT=1 \
    OMP_NUM_THREADS=1 \
    OPENBLAS_NUM_THREADS=1 \
    PIP_DISABLE_PIP_VERSION_CHECK=1

WORKDIR /opt/clintemp
COPY pyproject.toml setup.py README.md constraints.txt ./
COPY clintemp clintemp
COPY transforms transforms
COPY pipelines pipelines
RUN pip install --no-cache-dir --constraint constraints.txt ".[aws,azure,delta,gcp,pdf,postgres]" \
    && pip check \
    && clintemp --version

WORKDIR /data
# Runners pass the worker's addresses to this. For the command line: docker run --entrypoint clintemp
ENTRYPOINT ["/opt/apache/beam/boot"]
