/* The spelling rules of Kubernetes names and labels. Pure. */
#pragma once

#include <stdbool.h>

bool name_is_dns_label(const char *text);
bool name_is_dns_subdomain(const char *text);
bool name_is_label_key(const char *text);
/* The empty string is one. */
bool name_is_label_value(const char *text);
