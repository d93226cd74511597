/* Which program installs into an environment. Each is the environment's own, or one that the user's
 * variables lead to: no file in the environment can name another. */
#pragma once

#include "repair/environment.h"

/* The path of uv, where that installs its wheels; NULL where pip does, or nothing can. */
const char *program_uv(const Environment *environment);
bool program_has_pip(const Environment *environment);
/* The path of conda, mamba or micromamba, and of these the one last used on it; or NULL. */
const char *program_conda(const Environment *environment);
