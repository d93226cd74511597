/* What the rules about Dockerfiles, Apptainer definitions and Compose files share. */
#pragma once

#include "rules/finding.h"

/* NULL where the target has no component at that place. */
const Component *holding_component(const Target *target, const Holding *holding);
/* Whether a line of a recipe installs the component with pip. */
bool recipe_installs_wheel(const Target *target, const Component *component);
/* The CUDA version up to which the cuda-compat of the component's base image raises the driver;
 * unknown where it does not. */
Version recipe_forward_compatibility(Judge *judge, const Component *component);

/* The parts of judge_recipe(). */
void judge_base_against_driver(Judge *judge, const RecipeImage *image);
void judge_base_against_packages(Judge *judge, const RecipeImage *image);
void judge_compose_service(Judge *judge, const RecipeImage *image);
void judge_recipe_variables(Judge *judge, const RecipeImage *image);
