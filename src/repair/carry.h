/* Carrying out one fix: rehearse it, record what it will change, and run the installer. */
#pragma once

#include "repair/environment.h"
#include "rules/finding.h"

typedef enum {
    CARRIED_OUT,
    CARRY_STOPPED, /* before any change */
    CARRY_FAILED,  /* midway; the record's last round has what to put back */
} Carried;

/* The lock must be held. `first`: the record of an earlier command is to give way. `why` is set
 * unless it was carried out. */
Carried carry_out(const Environment *environment, const Fix *fix, bool arm, bool first,
                  const char **why);
