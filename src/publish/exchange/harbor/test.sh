#!/bin/bash
# Starts breakme with the C library that it was exported with, which may be newer than the image's.
chmod +x /tests/bin/*
for loader in /tests/bin/ld-*; do
    [[ ! -e $loader ]] || exec "$loader" --library-path /tests/bin /tests/bin/breakme harbor-verify
done
exec /tests/bin/breakme harbor-verify
