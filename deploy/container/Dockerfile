# From the project's root: docker build -f deploy/container/Dockerfile -t wend:1.0.0 .
FROM debian:12-slim AS build
WORKDIR /src
COPY deploy/install-packages deploy/packages.txt deploy/
RUN deploy/install-packages build package
COPY . .
RUN cmake -S . -B build -DWEND_TESTS=OFF \
    && cmake --build build --parallel "$(nproc)" --target package

FROM debian:12-slim
COPY --from=build /src/build/wend_*.deb /tmp/
RUN useradd --system --uid 7700 --user-group wend \
    && apt-get update \
    && apt-get install -y --no-install-recommends /tmp/wend_*.deb \
    && rm -rf /tmp/wend_*.deb /var/lib/apt/lists/* \
    && install -d -o wend -g wend /var/cache/wend

# The folder of maps to serve, within the build context.
ARG MAPS=deploy/samples
COPY ${MAPS} /var/lib/wend/maps

USER 7700
EXPOSE 7700 7800
ENTRYPOINT ["wendd"]
CMD ["--listen=tcp://0.0.0.0:7700", "--http=0.0.0.0:7800", \
    "--secret-key=/etc/wend/keys/service.key", "--client-keys=/etc/wend/keys/clients.pub", \
    "--cache=/var/cache/wend", "/var/lib/wend/maps"]
