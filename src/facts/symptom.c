#include "facts/symptom.h"

const Symptom *reported_symptom(const Reported *reported, const char *id) {
    FOR_EACH (symptom, reported->symptoms)
        if (str_equal(symptom->id, id))
            return symptom;
    return NULL;
}

bool reported_smi_failed(const Reported *reported) {
    static const char *const failures[] = {
        "smi-blocked", "smi-cannot-communicate", "smi-crashes",    "smi-fails",
        "smi-hangs",   "smi-lacks-nvml",         "smi-no-devices", "smi-not-found"};
    bool failed = false;
    for (size_t i = 0; i < ARRAY_COUNT(failures); i++)
        failed |= reported_symptom(reported, failures[i]) != NULL;
    return failed && reported->smi_works.state != YES;
}
