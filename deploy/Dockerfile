# The context is a directory with a Linux build of muster: `make image`, or an unpacked archive.

# WORKDIR is the only way to make a directory with no program at hand.
FROM scratch AS skeleton
# Docker's classic builder gives a stage the wanted platform only if it starts with a COPY.
COPY muster /
WORKDIR /data

FROM scratch
# A new Docker volume at /data takes this owner.
COPY --from=skeleton --chown=65532:65532 /data /data
COPY muster /
USER 65532:65532
ENTRYPOINT ["/muster"]
