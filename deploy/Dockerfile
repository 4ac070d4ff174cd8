# From the repository's root:
#
#   docker build -f deploy/Dockerfile -t roam:cpu .
#   docker build -f deploy/Dockerfile -t roam:cuda --build-arg FLAVOUR=cuda .
#   docker build -f deploy/Dockerfile -t roam-python --target python .

# Any bases with bash and glibc 2.28 or later will do. The first needs micromamba, and the last
# Python with pip.
ARG BUILD_BASE=mambaorg/micromamba:2.3.3
ARG RUNTIME_BASE=debian:bookworm-slim
ARG PYTHON_BASE=python:3.12-slim-bookworm


FROM ${PYTHON_BASE} AS wheel
COPY proto /src/proto
COPY python /src/python
RUN python -m pip wheel --no-cache-dir --no-deps --wheel-dir /dist /src/python


# The env server for Gymnasium environments. examples/compose/Dockerfile extends it.
FROM ${PYTHON_BASE} AS python
COPY --from=wheel /dist /opt/roam/dist
RUN python -m pip install --no-cache-dir /opt/roam/dist/*.whl
COPY deploy/docker/add_user.sh deploy/docker/healthy.sh /opt/roam/libexec/
RUN /opt/roam/libexec/add_user.sh
USER 10001:10001
# The server imports modules from its working folder.
WORKDIR /simulator
ENV PYTHONUNBUFFERED=1
EXPOSE 7001 9464
ENTRYPOINT ["python", "-m", "roam_rl.serve"]


FROM --platform=linux/amd64 ${BUILD_BASE} AS build
USER root
ARG FLAVOUR=cpu
ENV ROAM_FLAVOUR=${FLAVOUR} ROAM_CACHE=/root/.cache/roam MAMBA_ROOT_PREFIX=/root/.cache/roam/mamba
WORKDIR /src
COPY . .
# The cache keeps the dependencies and ccache from one build to the next, and out of every layer.
RUN --mount=type=cache,id=roam,target=/root/.cache/roam \
    ./run install /opt/roam && deploy/docker/bundle.sh /opt/roam


# Every C++ role, and the other commands.
FROM --platform=linux/amd64 ${RUNTIME_BASE} AS roam
# The libraries change least, so their layer comes first.
COPY --from=build /opt/roam/lib /opt/roam/lib
COPY --from=build /opt/roam/bin /opt/roam/bin
COPY --from=build /opt/roam/share /opt/roam/share
COPY deploy/docker/add_user.sh deploy/docker/healthy.sh deploy/docker/learner.sh \
     deploy/docker/make_token.sh /opt/roam/libexec/
ENV PATH=/opt/roam/bin:/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin
# GKE mounts the GPU's driver here, and leaves it to the image to look.
ENV LD_LIBRARY_PATH=/usr/local/nvidia/lib64
RUN /opt/roam/libexec/add_user.sh && roam --version
USER 10001:10001
# From here, the default run folder, runs/NAME-SEED, lies under /runs.
WORKDIR /
EXPOSE 7000 7001 9464
ENTRYPOINT ["roam"]
