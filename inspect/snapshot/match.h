/* The strictness of snapshots. Their decoders are the lenient ones that records use, so what they
 * understood is encoded again and compared with the file. Private to dossier_json.c. */
#pragma once

#include "base/format/json.h"

/* Fails with "<line>: <cause>" at the first field that was unknown, misread or left out. */
MUST_CHECK bool snapshot_matches(const json *written, const json *understood, struct error *err);
