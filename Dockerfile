# The same image as `make dist` writes, for the architecture that it is built on.
ARG VERSION=0.1.0

FROM debian:12-slim AS build
WORKDIR /src
COPY hack/deps.sh hack/lib.sh hack/sysroot.sh hack/
RUN hack/deps.sh static && hack/sysroot.sh "$(dpkg --print-architecture)"
COPY . .
ARG VERSION
RUN make image-root VERSION="$VERSION"

FROM scratch
COPY --from=build /src/build/image/ /
ARG VERSION
ARG REVISION=unknown
ARG CREATED=""
LABEL org.opencontainers.image.title="metal-teardown" \
      org.opencontainers.image.description="Gives back what a deleted cluster held on metal-stack" \
      org.opencontainers.image.version="$VERSION" \
      org.opencontainers.image.revision="$REVISION" \
      org.opencontainers.image.created="$CREATED"
ENV PATH=/usr/bin
USER 65532:65532
EXPOSE 8080 8081
ENTRYPOINT ["/usr/bin/metal-teardown"]
