#!/usr/bin/env bash
# curl.sh [HOST:PORT]: creates a table over REST, writes a value and reads it back.
set -euo pipefail
rest=http://${1:-localhost:8080}

curl -fsS -X PUT -H 'Content-Type: application/json' -d '{"ColumnSchema": [{"name": "info"}]}' "$rest/whales/schema"
curl -fsS -X PUT -H 'Content-Type: application/octet-stream' --data-binary 10 "$rest/whales/minke/info:metres"
curl -fsS -H 'Accept: application/octet-stream' -w '\n' "$rest/whales/minke/info:metres"
curl -fsS -H 'Accept: application/json' -w '\n' "$rest/whales/*?limit=5"
