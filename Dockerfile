# The image of skillpm-registry. See docs/registry.md.

FROM --platform=$BUILDPLATFORM docker.io/library/golang:1.26 AS build
WORKDIR /src
COPY go.mod go.sum ./
RUN go mod download
COPY . .
ARG TARGETOS TARGETARCH
RUN CGO_ENABLED=0 GOOS=$TARGETOS GOARCH=$TARGETARCH go build -trimpath -ldflags='-s -w' -o /out/ ./cmd/skillpm-registry \
    && mkdir /empty

# It has root certificates, for S3 and Sigstore, and no shell.
FROM gcr.io/distroless/static-debian12:nonroot
COPY --from=build /out/skillpm-registry /usr/local/bin/
# A new volume takes its owner from this folder.
COPY --from=build --chown=65532:65532 /empty /data
ENV SKILLPM_REGISTRY_DATA=/data SKILLPM_REGISTRY_ADDR=:5050
VOLUME /data
EXPOSE 5050
ENTRYPOINT ["skillpm-registry"]
CMD ["serve"]
