# Every job of the test, and the pause container. The context has Debian's static busybox.
FROM scratch
COPY busybox /
CMD ["/busybox", "sleep", "inf"]
