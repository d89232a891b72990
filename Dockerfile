FROM rust:1.95-bookworm AS toolchain
WORKDIR /source

# The manifests, and an empty program for each target. It stays the same when only code changes, so the
# dependencies, which are nearly all of the build, stay cached.
FROM toolchain AS skeleton
COPY . .
RUN mkdir /skeleton \
    && echo 'fn main() {}' > /tmp/empty.rs \
    && find . -name 'Cargo.*' -exec cp --parents --target-directory=/skeleton {} + \
    && find . -regextype posix-extended -regex '.*/(main|lib)\.rs|\./(tests|benches)/[^/]+\.rs' \
        -exec install -D /tmp/empty.rs /skeleton/{} \;

FROM toolchain AS build
# "fips" for the FIPS build.
ARG FEATURES=""
# AWS-LC's FIPS module needs Go 1.17.13 or later, and this Debian has 1.19.
# Debian keeps one version of each, so a pin would soon break the build.
# hadolint ignore=DL3008
RUN if [ "$FEATURES" = fips ]; then \
        apt-get update \
        && apt-get install --yes --no-install-recommends cmake golang-go \
        && rm -rf /var/lib/apt/lists/*; \
    fi
COPY --from=skeleton /skeleton .
RUN cargo build --release --locked --features "$FEATURES"
COPY . .
RUN touch src/main.rs src/lib.rs \
    && cargo build --release --locked --features "$FEATURES"
RUN scripts/image-root target/release/aws-vpce-operator /image

FROM scratch
LABEL org.opencontainers.image.title="aws-vpce-operator" \
    org.opencontainers.image.licenses="Apache-2.0"
COPY --from=build /image /
ENV PATH=/usr/local/bin
USER 65532:65532
EXPOSE 8080 8081
ENTRYPOINT ["aws-vpce-operator"]
