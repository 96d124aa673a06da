#!/bin/sh
# Lints and type-checks the adapter against its pinned dependencies. It needs uv.
set -e
cd "$(dirname "$0")"
exec uv run --quiet --no-project --python "${UV_PYTHON:-3.12}" --with-requirements requirements.txt \
  --with ruff==0.17.8 --with mypy==2.5.0 sh -c 'ruff check && ruff format --check && mypy .'
