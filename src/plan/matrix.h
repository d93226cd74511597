/* Which builds exist, and what each asks of a machine. */
#pragma once

#include "plan/candidate.h"
#include "plan/indexes.h"

typedef struct {
    Build build;
    Version driver; /* the lowest that runs its CUDA */
} MatrixRow;

typedef VEC(MatrixRow) Matrix;

/* The builds that the requests allow, newest first; of every component where there are no requests.
 */
Matrix matrix_make(Knowledge *knowledge, PackageRequests requests, const IndexPolicy *policy,
                   bool windows_driver);
