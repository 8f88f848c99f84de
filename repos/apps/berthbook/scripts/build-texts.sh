#!/bin/sh
# Joins the texts into the one file that the server reads.
set -e
mkdir -p static
jq --slurp add assets/*.json >static/texts.json
