/* What the rules about Dockerfiles, Apptainer definitions and Compose files share. */
#pragma once

#include "rules/finding.h"

/* NULL where the target has no framework at that place. */
const Framework *holding_framework(const Target *target, const Holding *holding);
/* Whether a line of a recipe installs the framework with pip. */
bool recipe_installs_wheel(const Target *target, const Framework *framework);
/* The CUDA version up to which the cuda-compat of the framework's base image raises the driver;
 * unknown where it does not. */
Version recipe_forward_compatibility(Judge *judge, const Framework *framework);

/* The parts of judge_recipe(). */
void judge_base_against_driver(Judge *judge, const RecipeImage *image);
void judge_base_against_packages(Judge *judge, const RecipeImage *image);
void judge_compose_service(Judge *judge, const RecipeImage *image);
void judge_recipe_variables(Judge *judge, const RecipeImage *image);
