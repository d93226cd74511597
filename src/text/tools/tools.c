#include "text/tools/tools.h"

/* The first to state a fact keeps it, so what was running comes before what is installed. */
void read_tool_output(Reading *reading) {
    read_platform(reading);
    read_nvidia_smi(reading);
    read_nvidia_smi_csv(reading);
    read_torch_output(reading);
    read_environment_dumps(reading);
    read_program_logs(reading);
    read_lspci(reading);
    read_kernel_output(reading);
    read_python_packages(reading);
    read_system_packages(reading);
    read_variables(reading);
}
