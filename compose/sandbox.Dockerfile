FROM scratch
# muster is here for the health check.
COPY muster muster-sandbox /
ENTRYPOINT ["/muster-sandbox"]
