/* Where the system's CA roots are. A static program cannot rely on the path that its libcurl was
 * built with. */
#pragma once

#include <stdbool.h>

/* Each is NULL if there is none. */
struct ca_roots {
    const char *file;
    const char *directory; /* in OpenSSL's hashed form; trusted beside the file */
    const char *remark;    /* to add when a certificate is not trusted */
};

/* From the values of SSL_CERT_FILE and SSL_CERT_DIR; an empty one counts as unset. A named file is
 * taken even if it is missing: the mistake is then reported. */
struct ca_roots ca_roots_choose(const char *named_file, const char *named_directory,
                                bool (*is_usable)(const char *path));
/* Reads the environment, so call it before any thread starts. */
struct ca_roots ca_roots_of_system(void);
