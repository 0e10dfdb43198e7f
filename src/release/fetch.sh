#!/usr/bin/env bash
# fetch.sh FOLDER: fills FOLDER with what a cross-build needs: the compiler, from conda-forge, and
# the libraries' sources with Debian's patches. apt gets a state of its own there, so the host
# gains no architecture or package.
set -euo pipefail

ZIG=zig=0.15.2
SOURCES=(capstone cjson elfutils libplist libunistring libusbmuxd libuv1 nettle pcre2 sqlite3
    wslay zlib zycore-c zydis)
# Only headers are taken from these, and libbabeltrace2 to link its module against.
BINARIES=(libhts-dev libunistring-dev libxxhash-dev libbabeltrace2-dev
    libbabeltrace2-0:{amd64,arm64})

mkdir -p "$1"
cd "$1"
exec 9>fetch.lock
flock 9
wanted="$ZIG ${SOURCES[*]} ${BINARIES[*]}"
[[ -f fetched && $(<fetched) == "$wanted" ]] && exit
[[ -f zig/$ZIG ]] || {
    rm -rf zig
    micromamba create --yes --quiet --channel conda-forge --prefix "$PWD/zig" "$ZIG" >/dev/null
    touch "zig/$ZIG"
}

rm -rf apt
mkdir -p sources apt/{lists/partial,cache/archives/partial,parts}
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

"${apt[@]}" download "${BINARIES[@]}"
for package in ./*.deb; do
    dpkg-deb --extract "$package" ../sources/debian
done
for package in "${SOURCES[@]}"; do
    [[ ! -d ../sources/$package ]] || continue
    "${apt[@]}" source --download-only "$package" >/dev/null
    dpkg-source --no-copy --extract "$package"_*.dsc "$package" >/dev/null 2>&1
    [[ $package != sqlite3 ]] ||
        (cd sqlite3 && ./configure --disable-tcl && make sqlite3.c) >/dev/null 2>&1
    mv "$package" ../sources
done

cd ..
rm -r apt
echo "$wanted" >fetched
