# docker build --tag wardsmith .
# docker run --rm --user "$(id -u)" --volume "$PWD:/work" wardsmith analyze --tool-file tools.json -o out

FROM rust:1.95-bookworm AS build
WORKDIR /source
COPY . .
RUN cargo install --locked --path crates/wardsmith --root /built

FROM debian:bookworm-slim
# The roots that TLS to models and servers is checked against.
COPY --from=build /etc/ssl/certs/ca-certificates.crt /etc/ssl/certs/
COPY --from=build /built/bin/wardsmith /usr/local/bin/
COPY LICENSE /usr/share/doc/wardsmith/
RUN useradd --uid 10001 --create-home wardsmith && install --directory --owner wardsmith /work
USER 10001
WORKDIR /work
ENTRYPOINT ["wardsmith"]
CMD ["--help"]
