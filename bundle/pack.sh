#!/usr/bin/env bash
# pack.sh CACHE: packs what ./dev has built into build/nereid-bundle.tar.xz.
#
# The archive is three xz streams in a row, which xz reads as one. Compression is all the cost, so
# the streams of the Java runtime and of the native library are kept until their contents change.
set -euo pipefail
root=$(dirname "$(readlink -f "$0")")/..
cache=$1
build=$root/build
limit_mib=56
modules=java.base,java.logging,java.management,java.xml,jdk.jfr,jdk.unsupported,jdk.zipfs

work=$(mktemp -d "$build/bundle.XXXXXX")
trap 'rm -rf "$work"' EXIT
home=$work/nereid-bundle
mkdir -p "$cache" "$home"/{bench,bin,duel,lib,peers,tests}

archive() { tar -C "$work" --owner=0 --group=0 --numeric-owner --blocking-factor=1 -cf - "$@"; }

# open_stream OUTPUT LEVEL PATH...: an archive without the two empty blocks that would end it.
open_stream() {
  archive "${@:3}" | head -c -1024 | xz -T0 --x86 --lzma2=preset="$2" >"$work/stream"
  mv "$work/stream" "$1"
}

# conda-forge's JDK cannot jlink.
jdk=${NEREID_BUNDLE_JDK:-$(dirname "$(grep -ls '^JAVA_VERSION="25' /usr/lib/jvm/*/release | head -1)")}
if [[ ! -x $jdk/bin/jlink ]]; then
  echo "dev: the bundle needs a JDK 25 that can jlink, such as Temurin." >&2
  echo "     Install one under /usr/lib/jvm, or name it in NEREID_BUNDLE_JDK." >&2
  exit 1
fi
runtime=$cache/jdk-$(cat "$jdk/release" - <<<"$modules" | sha256sum | head -c 16).xz
if [[ ! -f $runtime ]]; then
  "$jdk/bin/jlink" --add-modules "$modules" --strip-java-debug-attributes --no-header-files \
    --no-man-pages --output "$home/jdk"
  # Every stock JDK has this archive of classes, without which the JVM starts more slowly.
  "$home/jdk/bin/java" -Xshare:dump >/dev/null
  open_stream "$runtime" 9 nereid-bundle/jdk
fi

library=$build/bundle-library.xz
if [[ ! $library -nt $build/dist/lib/libnereid.so ]]; then
  ln "$build/dist/lib/libnereid.so" "$home/lib"
  open_stream "$library" 1 nereid-bundle/lib/libnereid.so
fi

rm -rf "$home/jdk" "$home/lib/libnereid.so"
cp -r "$build"/dist/bin/* "$build/native/bin/shared-stream" "$root"/bundle/bin/* "$home/bin"
cp "$build"/programs/*.jar "$home/lib"
cp "$build"/test-programs/*.jar "$home/tests"
cp "$build"/native/bench/{bare-launch,libir-launcher.so} "$home/bench"
cp "$root"/bench/peers/*.{py,cu} "$home/peers"
cp "$root"/bench/duel/{*.py,requirements.txt} "$home/duel"
cp "$root"/{LICENSE,THIRD_PARTY_NOTICES.md} "$home"
archive nereid-bundle | xz -0 | cat "$runtime" "$library" - >"$work/bundle"

bytes=$(stat -c %s "$work/bundle")
if ((bytes > limit_mib << 20)); then
  echo "dev: the bundle has $bytes bytes, over its limit of $limit_mib MiB" >&2
  exit 1
fi
mv "$work/bundle" "$build/nereid-bundle.tar.xz"
echo "build/nereid-bundle.tar.xz: $((bytes >> 20)) MiB"
