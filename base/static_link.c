/* Keeps a static program from loading the host's modules, which were built for another libc.
 * Nothing refers to this file, so only a link that names it takes it in. */
#include <nss.h>
#include <stdbool.h>
#include <stdlib.h>

#include <openssl/crypto.h>

#include "base/arena.h"

__attribute__((constructor)) static void refuse_host_modules(void)
{
    /* glibc has `files` and `dns` built in. Any other word in nsswitch.conf names a module. */
    static const char *const databases[] = {"passwd", "group", "services", "protocols"};
    bool pinned = __nss_configure_lookup("hosts", "files dns") == 0;
    for (size_t i = 0; i < COUNT_OF(databases); i++)
        pinned = pinned && __nss_configure_lookup(databases[i], "files") == 0;
    /* openssl.cnf can name providers and engines. */
    if (!pinned || OPENSSL_init_crypto(OPENSSL_INIT_NO_LOAD_CONFIG, NULL) != 1)
        abort();
}
