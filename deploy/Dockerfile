# From the project's root: docker build -f deploy/Dockerfile -t steering .
FROM python:3.13-slim AS build
COPY . /source
RUN python -m venv /opt/steering && /opt/steering/bin/pip install --no-cache-dir /source

FROM python:3.13-slim
COPY --from=build /opt/steering /opt/steering
ENV PATH=/opt/steering/bin:$PATH
# A published port is not loopback, so the daemon starts only with TLS and a token, or STEERING_INSECURE=1.
ENV STEERING_LISTEN=0.0.0.0:50051
USER nobody
EXPOSE 50051
ENTRYPOINT ["steering"]
CMD ["serve"]
