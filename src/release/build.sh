#!/usr/bin/env bash
# build.sh RID [netpgo-device]: cross-builds netpgo, or netpgo-device, into build-release/RID/ or
# build-device/. The libraries are built once for each platform, and kept under .tools/release.
set -euo pipefail
cd "$(dirname "$0")/../.."

rid=$1 product=${2-netpgo}
case $rid in
linux-x64) system=Linux target=x86_64-linux-gnu.2.28 ;;
linux-arm64) system=Linux target=aarch64-linux-gnu.2.28 ;;
linux-musl-x64) system=Linux target=x86_64-linux-musl ;;
linux-musl-arm64) system=Linux target=aarch64-linux-musl ;;
win-x64) system=Windows target=x86_64-windows-gnu ;;
osx-arm64) system=Darwin target=aarch64-macos.12.0 ;;
osx-x64) system=Darwin target=x86_64-macos.12.0 ;;
*) echo "no recipe for $rid" >&2 && exit 2 ;;
esac
has_glibc=$([[ $target == *linux-gnu* ]] && echo ON || echo OFF)

mkdir -p .tools
cache=$(realpath .tools)/release
src/release/fetch.sh "$cache"
prefix=$cache/$rid
mkdir -p "$prefix"/{bin,recipe}
exec 9>"$prefix/lock"
flock 9

# tool NAME WORDS: a command that CMake can name, for one of zig's.
tool() {
    printf '#!/bin/bash\nZIG_GLOBAL_CACHE_DIR=%q ZIG_LOCAL_CACHE_DIR=%q exec %q %s\n' \
        "$cache/zig-cache" "$cache/zig-cache" "$cache/zig/bin/zig" "$2" >"$prefix/bin/$1"
    chmod +x "$prefix/bin/$1"
}
tool cc "cc -target $target -mcpu=baseline -g0 -fno-sanitize=undefined \"\$@\""
tool ar 'ar "$@"'
tool ranlib 'ranlib "$@"'

# Identifying the compiler must not link, or it would build a C library just for that.
configure() {
    cmake -G Ninja --log-level=WARNING --no-warn-unused-cli -DCMAKE_SYSTEM_NAME="$system" \
        -DCMAKE_SYSTEM_PROCESSOR="${target%%-*}" -DCMAKE_C_COMPILER="$prefix/bin/cc" \
        -DCMAKE_AR="$prefix/bin/ar" -DCMAKE_RANLIB="$prefix/bin/ranlib" \
        -DCMAKE_TRY_COMPILE_TARGET_TYPE=STATIC_LIBRARY -DCMAKE_INSTALL_NAME_TOOL=true \
        -DCMAKE_C_COMPILER_ID_FLAGS_ALWAYS=-c "$@"
}

# From a copy, so that the cache serves every checkout.
cmake -E copy_if_different src/release/libraries/CMakeLists.txt "$prefix/recipe"
[[ -f $prefix/build/build.ninja ]] ||
    configure -S "$prefix/recipe" -B "$prefix/build" -DSOURCES="$cache/sources" \
        -DOUTPUT="$prefix" -DGLIBC="$has_glibc" -DBUILD_TESTING=OFF
cmake --build "$prefix/build" --target "$([[ $product == netpgo-device ]] && echo device_libraries || echo all)" -- -k 0

export PKG_CONFIG_PATH='' PKG_CONFIG_LIBDIR=$prefix/lib/pkgconfig
work=build-release/work/$rid
link="-L$prefix/lib -s -Wl,$([[ $system == Darwin ]] && echo -dead_strip || echo --gc-sections)"
[[ -f $work/build.ninja ]] ||
    configure -S . -B "$work" \
        -DNETPGO_WERROR=ON -DNETPGO_BABELTRACE="$has_glibc" -DCMAKE_INSTALL_PREFIX=/usr/local \
        -DCMAKE_C_FLAGS="-isystem $prefix/include -ffunction-sections -fdata-sections -DZYDIS_STATIC_BUILD" \
        -DCMAKE_EXE_LINKER_FLAGS="$link" -DCMAKE_MODULE_LINKER_FLAGS="$link" -DCMAKE_SKIP_RPATH=ON \
        -DCMAKE_RC_COMPILER=x86_64-w64-mingw32-windres -DCMAKE_RC_FLAGS=--preprocessor=cpp \
        -DCMAKE_LINKER=ld -DCMAKE_OBJCOPY=objcopy
targets=("$product")
[[ $product != netpgo || $has_glibc == OFF ]] || targets+=(netpgo_plugin)
cmake --build "$work" --target "${targets[@]}" -- -k 0

if [[ $product == netpgo ]]; then
    out=build-release/$rid
    files=("$work/netpgo$([[ $system != Windows ]] || echo .exe)")
    [[ $has_glibc == OFF ]] || files+=("$work/plugins")
else
    out=build-device/$([[ $rid == *x64 ]] && echo amd64 || echo arm64)
    files=("$work/netpgo-device")
fi
[[ ${files[0]} -nt $out/licences/sources.tar.xz ]] || exit 0
mkdir -p "$out"
cp -R --remove-destination "${files[@]}" "$out"
python3 src/release/licences.py "$cache" "$rid" "$out/licences"
