/* Which of the primary framework's builds a package of a project is: they share a name and a
 * version, and differ by their tag, index or channel. */
#pragma once

#include "packaging/variant.h"
#include "project/selection.h"

typedef struct {
    const char *channel; /* as data/releases.tsv calls it; NULL where it is not known */
    Variant variant;     /* unstated where the channel has one build of each release */
} Origin;

/* For that framework, or one of its companions. */
Origin origin_of(Knowledge *knowledge, const Selection *selection, const Listed *listed);
/* The package of conda's whose build this one is there to choose; or NULL. */
const char *listed_chooses(const Listed *listed);
bool index_is_pypi(Knowledge *knowledge, const char *url);
