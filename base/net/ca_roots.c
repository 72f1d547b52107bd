#include "base/net/ca_roots.h"

#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/text.h"

#define SYSTEM_DIRECTORY "/etc/ssl/certs"

static const char *const BUNDLES[] = {
    "/etc/ssl/certs/ca-certificates.crt",                /* Debian, Ubuntu, Arch, Alpine, NixOS */
    "/etc/pki/tls/certs/ca-bundle.crt",                  /* Fedora, RHEL */
    "/etc/pki/ca-trust/extracted/pem/tls-ca-bundle.pem", /* the same, without the old links */
    "/etc/ssl/ca-bundle.pem",                            /* SUSE */
    "/etc/ssl/cert.pem",                                 /* macOS, the BSDs */
};

struct ca_roots ca_roots_choose(const char *named_file, const char *named_directory,
                                bool (*is_usable)(const char *path))
{
    struct ca_roots roots = {.directory = text_is_empty(named_directory) ? NULL : named_directory};
    if (!text_is_empty(named_file)) {
        roots.file = named_file;
        /* As in kubectl and metalctl: whoever names a company's CA still reaches public hosts. */
        roots.directory = text_or(roots.directory, SYSTEM_DIRECTORY);
        roots.remark = "SSL_CERT_FILE replaces the system's CA bundle";
    }
    for (size_t i = 0; i < COUNT_OF(BUNDLES) && roots.file == NULL; i++)
        if (is_usable(BUNDLES[i]))
            roots.file = BUNDLES[i];
    if (roots.file == NULL && roots.directory == NULL)
        roots.remark = "found no CA roots on this system; install them, or set SSL_CERT_FILE";
    return roots;
}

static bool is_readable_file(const char *path)
{
    struct stat status;
    return stat(path, &status) == 0 && S_ISREG(status.st_mode) && status.st_size > 0 &&
           access(path, R_OK) == 0;
}

struct ca_roots ca_roots_of_system(void)
{
    return ca_roots_choose(getenv("SSL_CERT_FILE"), getenv("SSL_CERT_DIR"), is_readable_file);
}
