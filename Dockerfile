FROM debian:12-slim AS build
WORKDIR /src
COPY hack/deps.sh hack/lib.sh hack/
RUN hack/deps.sh build package
COPY . .
RUN make deb

# The package's Depends bring the libraries, so there is no second list to keep in step.
FROM debian:12-slim
COPY --from=build /src/build/metal-teardown_*.deb /tmp/
RUN apt-get update \
    && DEBIAN_FRONTEND=noninteractive apt-get install -y --no-install-recommends /tmp/*.deb \
    && rm -rf /tmp/*.deb /var/lib/apt/lists/*
USER 65532:65532
EXPOSE 8080 8081
ENTRYPOINT ["/usr/bin/metal-teardown"]
