ARG BASE=python:3.11-slim-bookworm

FROM ${BASE} AS packages
RUN python3 -m venv /opt/peakline
WORKDIR /source
COPY . .
RUN /opt/peakline/bin/pip install --no-cache-dir --constraint constraints.txt ".[dask]"

FROM packages AS kernels
RUN /opt/peakline/bin/python scripts/image_entrypoint.py --compile

FROM ${BASE}
LABEL org.opencontainers.image.title="Peakline" \
      org.opencontainers.image.description="A gRPC clustering service that needs no cluster count or radius"
RUN useradd --uid 10001 --user-group --no-create-home --home-dir /tmp peakline \
    && install --directory --owner 10001 --group 0 --mode 770 /data
COPY --from=packages /opt/peakline /opt/peakline
COPY --from=kernels /opt/kernels /opt/kernels
COPY scripts/image_entrypoint.py /opt/entrypoint.py
ENV PATH=/opt/peakline/bin:$PATH \
    HOME=/tmp \
    PEAKLINE_HOST=0.0.0.0 \
    PEAKLINE_LOG_FORMAT=json \
    PEAKLINE_STORE=/data/store
USER 10001:10001
WORKDIR /tmp
VOLUME ["/data", "/tmp"]
EXPOSE 50051 9464
ENTRYPOINT ["python", "/opt/entrypoint.py"]
CMD ["peakline", "serve"]
