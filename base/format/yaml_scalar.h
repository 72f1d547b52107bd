/* What a YAML scalar means, by the YAML 1.1 rules that kubectl follows. Private to
 * base/format/yaml.c. */
#pragma once

#include "base/format/yaml.h"

bool yaml_plain_is_null(const char *text);
/* The value of an unquoted scalar, which the caller owns. NULL for a number that JSON cannot hold
 * exactly. */
json *yaml_plain_value(const char *text);
