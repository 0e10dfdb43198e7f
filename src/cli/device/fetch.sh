#!/usr/bin/env bash
# fetch.sh FOLDER: unpacks the libraries that netpgo-device links into FOLDER, from this machine's
# Debian mirror. apt gets a state of its own there, so the host gains no architecture or package.
set -euo pipefail

STATIC_PACKAGES=(libuv1-dev libunistring-dev libusbmuxd-dev nettle-dev)
# Debian builds these only as shared libraries.
SOURCE_PACKAGES=(cjson libplist wslay)

mkdir -p "$1"
cd "$1"
wanted="${STATIC_PACKAGES[*]} ${SOURCE_PACKAGES[*]}"
[[ -f fetched && $(<fetched) == "$wanted" ]] && exit
rm -rf apt amd64 arm64 sources
mkdir -p apt/{lists/partial,cache/archives/partial,parts}
cd apt

touch status sources.list
[[ ! -f /etc/apt/sources.list ]] ||
    sed -n 's/^deb \(.*\)/deb \1\ndeb-src \1/p' /etc/apt/sources.list >sources.list
[[ ! -f /etc/apt/sources.list.d/debian.sources ]] ||
    sed 's/^Types:.*/Types: deb deb-src/' /etc/apt/sources.list.d/debian.sources >parts/debian.sources
apt=(apt-get -qq -o Dir::State::lists="$PWD/lists" -o Dir::State::status="$PWD/status"
    -o Dir::Cache="$PWD/cache" -o Dir::Etc::sourcelist="$PWD/sources.list"
    -o Dir::Etc::sourceparts="$PWD/parts" -o "APT::Architectures=amd64,arm64"
    -o APT::Sandbox::User="$(id -un)")
"${apt[@]}" update

for architecture in amd64 arm64; do
    "${apt[@]}" download "${STATIC_PACKAGES[@]/%/:$architecture}"
    for package in ./*_"$architecture".deb; do
        dpkg-deb --extract "$package" "../$architecture"
    done
done
"${apt[@]}" source --download-only --tar-only "${SOURCE_PACKAGES[@]}" >/dev/null
for package in "${SOURCE_PACKAGES[@]}"; do
    mkdir -p "../sources/$package"
    tar -xf "$package"_*.orig.tar.* -C "../sources/$package" --strip-components=1
done

cd ..
rm -r apt
echo "$wanted" >fetched
