/* What help and the manual page say about the plugin as a whole. */
#pragma once

struct overview {
    const char *summary, *description, *examples; /* written like a verb's */
    const char *exit_status;
};

extern const struct overview help_overview;
