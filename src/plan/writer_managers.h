/* One writer for each manager of projects. Each adds to the edit's `written`. */
#pragma once

#include "plan/project_text.h"

void write_for_uv(ProjectEdit *edit);
void write_for_poetry(ProjectEdit *edit);
void write_for_pixi(ProjectEdit *edit);
void write_for_conda(ProjectEdit *edit);
void write_for_pylock(ProjectEdit *edit);
