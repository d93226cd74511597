/* The steps that install a candidate, in the form that its row of data/installs.tsv gives. */
#pragma once

#include "plan/candidate.h"
#include "plan/installer.h"

/* Adds the steps for a set of candidates. `last_cudnn` bounds a cuDNN that the installer would
 * otherwise take the newest of. `toolkit` is the one in use, or NULL. What the steps leave to the
 * person goes to `notes`. */
void install_candidates(Script *script, Candidates set, Version last_cudnn, const Toolkit *toolkit,
                        StrList *notes);
/* The same for the companions alone, beside a build that is there already. */
void install_extensions(Script *script, const Candidate *candidate, const Toolkit *toolkit,
                        StrList *notes);
/* Adds the steps that remove what the target has of the candidate's packages, since an installer
 * would leave the same release alone, whichever CUDA that is for. `further` go with them. */
void remove_present_build(Script *script, const Candidate *candidate, const Target *target,
                          StrList further);
/* Adds the step that removes only what an installer would wrongly leave beside the set: the same
 * release for another CUDA, or another package of the same module. */
void remove_rival_builds(Script *script, Candidates set, const Target *target);
/* Adds the step that puts the candidate's companions, and nothing else, over what is there. */
void replace_companions(Script *script, const Candidate *candidate);
/* "NAME 2.7.1 and COMPANION 0.22.1 for CUDA 11.8". */
const char *candidate_title(Arena *arena, const Candidate *candidate);
/* Adds the steps that install other packages, with the candidate if they turn out to need it. */
void install_constrained(Script *script, const Candidate *candidate, StrList requirements,
                         Version last_cudnn);
