FROM python:3.11-slim AS build
WORKDIR /source
COPY pyproject.toml README.md LICENSE ./
COPY app app
COPY frontend frontend
COPY migrations migrations
COPY models models
# "train" lets a worker fine-tune.
ARG EXTRAS
RUN python -m venv /opt/nanometrologia && /opt/nanometrologia/bin/pip install --no-cache-dir ".${EXTRAS:+[$EXTRAS]}"

FROM python:3.11-slim
COPY --from=build /opt/nanometrologia /opt/nanometrologia
RUN useradd --uid 10001 --create-home lab && install -d -o lab -g lab -m 700 /data
ENV PATH=/opt/nanometrologia/bin:$PATH \
    NANOMETROLOGIA_DATA_DIR=/data \
    NANOMETROLOGIA_LOG_LEVEL=info
USER 10001
WORKDIR /home/lab
VOLUME /data
EXPOSE 8000
HEALTHCHECK --start-period=60s CMD ["python", "-c", "import httpx; httpx.get('http://127.0.0.1:8000/ready', trust_env=False).raise_for_status()"]
CMD ["nanometrologia", "serve", "--host", "0.0.0.0", "--port", "8000", "--no-browser", "--no-link"]
