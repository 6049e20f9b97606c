#!/usr/bin/env bash
# Builds images with buildah and uses them as their own user. It needs root and debootstrap, but no
# container engine or image registry. Arguments: the targets to check (default: service evolution).
set -euo pipefail
cd "$(dirname "$0")/.."
export BUILDAH_ISOLATION=chroot
store=$PWD/.tools/base-image
driver=${STORAGE_DRIVER:-overlay}  # vfs is far slower, but works where overlay mounts do not
buildah() { command buildah --storage-driver "$driver" --root "$store/$driver" "$@"; }

make_base() {
    local certificates=/etc/ssl/certs/ca-certificates.crt container
    [ -d "$store/root" ] || debootstrap --variant=minbase --include=ca-certificates bookworm "$store/root"
    container=$(buildah from scratch)
    buildah add --quiet "$container" "$store/root" /
    # Trust what this machine trusts, in case packages come through a proxy.
    buildah add --quiet "$container" $certificates $certificates
    buildah config --env SSL_CERT_FILE=$certificates --env PIP_CERT=$certificates "$container"
    buildah commit --quiet --rm "$container" localhost/lysite-base
}

buildah inspect --type image localhost/lysite-base >/dev/null 2>&1 || make_base
trap 'buildah rm --all >/dev/null' EXIT
for target in ${*:-service evolution}; do
    buildah build --quiet --layers --build-arg BASE=localhost/lysite-base --target "$target" \
        --file docker/Dockerfile --tag "localhost/lysite-$target" .
    container=$(buildah from "localhost/lysite-$target")
    buildah run --volume "$PWD/examples:/examples:ro" "$container" -- entrypoint sh -s "$target" <docker/inside.sh
    echo "The $target image works."
done
