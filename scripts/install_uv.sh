#!/bin/sh
# Usage: install_uv.sh VERSION FOLDER. Puts uv at FOLDER/bin/uv, and changes nothing else.
set -eu

version=$1
folder=$2
partial=$folder.partial # Renamed at the end, so that make never finds half an install.

echo "Installing uv $version into $folder" >&2
rm -rf "$partial"
if python3 -m pip --version >/dev/null 2>&1; then
    # pip comes first because it knows the machine's package index and proxy.
    PIP_REQUIRE_VIRTUALENV=0 PIP_USER=0 PIP_ROOT_USER_ACTION=ignore python3 -m pip install \
        --quiet --no-cache-dir --only-binary :all: --target "$partial" "uv==$version"
elif command -v curl >/dev/null; then
    mkdir -p "$partial/bin"
    curl --fail --silent --show-error --location --output "$partial/install.sh" \
        "https://astral.sh/uv/$version/install.sh"
    UV_UNMANAGED_INSTALL=$PWD/$partial/bin sh "$partial/install.sh"
else
    echo "Installing uv needs either curl, or python3 with pip." >&2
    exit 1
fi
rm -rf "$folder"
mv "$partial" "$folder"
