#!/usr/bin/env bash
# sysroot.sh ARCH
# Prints a folder that holds what the static programs for ARCH (amd64 or arm64) are made of,
# building it if need be: headers and archives in usr/, ca-certificates.crt and libraries.txt.
# All of it is the newest that the machine's Debian release has. It comes through the machine's apt
# mirrors, with package lists of our own, so this needs no root and changes nothing in /etc.
#   ASSETS_CACHE   where it is kept (~/.cache/metal-teardown)
set -euo pipefail
shopt -s inherit_errexit
# shellcheck source=hack/lib.sh
source "$(dirname "$0")/lib.sh"

# Debian's archives of these need no other library.
UNPACKED=(libc6-dev linux-libc-dev libssl-dev libyaml-dev ca-certificates)
# Debian's curl and libmicrohttpd need thirty more, and its cJSON has no archive.
COMPILED=(cjson curl libmicrohttpd)
KEYRING=/usr/share/keyrings/debian-archive-keyring.gpg

apt_get() {
    apt-get -qq --config-file "$apt/apt.conf" "$@"
}

# Prints "URI SUITE" for the machine's sources of its own release, with updates but no backports.
debian_sources() {
    local release
    release=$(sed -n 's/^VERSION_CODENAME=//p' /etc/os-release)
    # shellcheck disable=SC2016 # apt's own variables
    apt-get indextargets "$@" --format '$(CODENAME) $(REPO_URI) $(RELEASE)' \
        'Origin: Debian' 'Identifier: Packages' 'Component: main' |
        sed -nE "s/^$release(-security|-updates)? //p" | sort -u
}

configure_apt() {
    local sources uri suite
    mkdir -p "$apt"/{lists/partial,cache,none}
    # The machine's hooks would tidy the machine's cache.
    cat >"$apt/apt.conf" <<CONF
#clear APT::Update;
#clear APT::Architectures;
#clear Acquire::IndexTargets::deb::DEP-11;
Acquire::Languages "none";
Acquire::Retries "3";
APT::Sandbox::User "$(id -un)";
Dir::State::lists "$apt/lists";
Dir::Cache "$apt/cache";
Dir::Cache::pkgcache "pkgcache.bin";
Dir::State::status "/dev/null";
CONF
    sources=$(debian_sources)
    if [[ -z $sources ]]; then
        # The machine has no lists, and only they tell whose a source is.
        apt_get update >&2 || true
        sources=$(debian_sources --config-file "$apt/apt.conf")
    fi
    [[ -n $sources ]] || die "apt reaches no Debian mirror here; run this on Debian 12, or in a container of it"
    while read -r uri suite; do
        printf '%s [signed-by=%s] %s %s main\n' deb "$KEYRING" "$uri" "$suite" \
            deb-src "$KEYRING" "$uri" "$suite"
    done <<<"$sources" >"$apt/sources.list"
    cat >>"$apt/apt.conf" <<CONF
APT::Architecture "$arch";
Dir::Etc::sourcelist "$apt/sources.list";
Dir::Etc::sourceparts "$apt/none";
CONF
}

# Prints the files that apt would fetch, with their checksums.
wanted_files() {
    {
        apt_get download --print-uris "${UNPACKED[@]}"
        apt_get source --print-uris --only-source "${COMPILED[@]}"
    } | cut -d' ' -f2- | sort
}

unpack() {
    local deb
    apt_get download "${UNPACKED[@]}"
    for deb in *.deb; do
        dpkg-deb --extract "$deb" unpacked
        # shellcheck disable=SC2016 # dpkg's own variables
        [[ $deb == linux-libc-dev_* ]] ||
            dpkg-deb --show --showformat '${source:Package} ${source:Version}\n' "$deb" >>versions
    done
    mkdir -p "$root/usr/lib/$triplet"
    mv unpacked/usr/include "$root/usr"
    mv "unpacked/usr/lib/$triplet"/*.[ao] "$root/usr/lib/$triplet"
    # base/static_link.c answers the linker's warnings about these.
    "$triplet-objcopy" --remove-section=.gnu.warning.{getaddrinfo,gethostbyname,dlopen} \
        "$root/usr/lib/$triplet/libc.a"
    # Not the machine's bundle, which holds whatever its owner has chosen to trust.
    (LC_ALL=C && awk 1 unpacked/usr/share/ca-certificates/mozilla/*.crt) >"$root/ca-certificates.crt"
}

configure() {
    ./configure --build="$(gcc -dumpmachine)" --host="$triplet" --prefix=/usr \
        --libdir="/usr/lib/$triplet" --disable-shared --disable-dependency-tracking "$@"
}

build_cjson() {
    # shellcheck disable=SC2086 # lists of flags
    $CC $CPPFLAGS $CFLAGS -DENABLE_LOCALES -c cJSON.c
    "$triplet-ar" rcs "$root/usr/lib/$triplet/libcjson.a" cJSON.o
    install -D -m 644 cJSON.h "$root/usr/include/cjson/cJSON.h"
}

# What stays: HTTP/1.1 and TLS, IPv6, HTTP and SOCKS proxies with passwords, look-ups on a thread,
# dates (Retry-After) and the socket pair behind curl_multi_wakeup(). base/net finds the CA roots.
build_curl() {
    configure --with-openssl --enable-ipv6 --enable-threaded-resolver --with-random=/dev/urandom \
        --without-{ca-bundle,ca-path,zlib,brotli,zstd,libpsl,libgsasl,libidn2,librtmp,nghttp2} \
        --disable-{ftp,file,ldap,ldaps,rtsp,dict,telnet,tftp,pop3,imap,smb,smtp,gopher,mqtt} \
        --disable-{manual,ntlm,tls-srp,cookies,doh,netrc,alt-svc,hsts,openssl-auto-load-config}
    make -C lib -j"$(nproc)" install DESTDIR="$root"
    make -C include install DESTDIR="$root"
}

build_libmicrohttpd() {
    configure --without-gnutls \
        --disable-{https,curl,doc,examples,bauth,dauth,postprocessor,httpupgrade,messages}
    make -C src/microhttpd -j"$(nproc)" install DESTDIR="$root"
    make -C src/include install DESTDIR="$root"
}

compile() {
    local name jobs=() job status=0
    export CC="$triplet-gcc --sysroot=$root -B$root/usr/lib/$triplet" PKG_CONFIG=false
    export CPPFLAGS=-D_FORTIFY_SOURCE=2 LDFLAGS=-static
    export CFLAGS="-O2 -fPIE -fstack-protector-strong -fstack-clash-protection $branch_protection"
    unset MAKEFLAGS LIBS
    apt_get source --download-only --only-source "${COMPILED[@]}"
    for name in "${COMPILED[@]}"; do
        dpkg-source --extract "$name"_*.dsc "$name"
        echo "$name $(dpkg-parsechangelog --file "$name/debian/changelog" --show-field Version)" >>versions
    done
    for name in "${COMPILED[@]}"; do
        (
            cd "$name"
            # Debian's patches make some inputs newer than what was generated from them.
            find . -type f -exec touch --reference debian/changelog {} +
            "build_$name"
        ) &
        jobs+=($!)
    done
    for job in "${jobs[@]}"; do wait "$job" || status=$?; done
    return "$status"
}

build() {
    mkdir -p "$root/work"
    cd "$root/work"
    unpack
    compile
    sort versions >"$root/libraries.txt"
    rm -rf "$root/work"
    touch "$root/complete"
}

case $* in
amd64) triplet=x86_64-linux-gnu branch_protection=-fcf-protection ;;
arm64) triplet=aarch64-linux-gnu branch_protection=-mbranch-protection=standard ;;
*) die "usage: sysroot.sh amd64|arm64" ;;
esac
arch=$1
command -v apt-get >/dev/null || die "static programs are made from Debian's packages; run this on Debian 12, or in a container of it"
cache=$(realpath -m "${ASSETS_CACHE:-${XDG_CACHE_HOME:-$HOME/.cache}/metal-teardown}")
[[ $cache != *[[:space:]]* ]] || die "curl cannot be built in '$cache'; set ASSETS_CACHE to a path without spaces"
apt=$cache/apt-$arch
mkdir -p "$apt"
exec 9>"$apt.lock"
flock 9

configure_apt
cd "$apt/none"
apt_get update --error-on=any >&2 ||
    say "cannot refresh the package lists; the libraries may lack the latest security updates"
files=$(wanted_files) || die "the mirrors in $apt/sources.list lack source packages, or packages for $arch"
contents=$({ cat "$HACK/sysroot.sh" && "$triplet-gcc" --version && echo "$files"; } | sha256sum)
root=$cache/sysroot-$arch-${contents:0:12}

if [[ ! -e $root/complete ]]; then
    say "building ${COMPILED[*]} for $arch, once; the log is $root.log"
    rm -rf "$root"
    trap '[[ -e $root/complete ]] || { tail -n 30 "$root.log" >&2 && say "failed; see $root.log"; }' EXIT
    (build >"$root.log" 2>&1)
fi
echo "$root"
