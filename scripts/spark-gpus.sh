#!/bin/sh
# A discovery script for Spark. It names each GPU by its UUID, which CUDA and nvidia-smi agree on.
set -eu
cards=$(nvidia-smi --query-gpu=uuid --format=csv,noheader)
printf '{"name": "gpu", "addresses": [%s]}\n' "$(printf '%s' "$cards" | sed 's/.*/"&"/' | paste -sd, -)"
