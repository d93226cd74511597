#include "plan/platform.h"

bool platform_is_windows(const Platform *platform) {
    return platform->os == OS_WINDOWS && !platform->wsl;
}

const char *platform_name(const Platform *platform) {
    return platform_is_windows(platform) ? "windows" : platform->arm ? "linux-arm" : "linux";
}
