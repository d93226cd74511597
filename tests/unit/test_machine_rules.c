/* Facts that no tree of plain files can show: the device cgroup, and a source that knows little. */
#include "harness.h"
#include "rules/rules.h"

static Facts healthy(Arena *arena) {
    Facts facts = {.host.has_nvidia_gpu = {YES}};
    VEC_PUSH(arena, facts.host.gpus, (Gpu){"A100", 80});
    host_assume_driver(&facts.host, version_parse("580.65.06"), NULL);
    facts.host.driver.devices =
        (Devices){.control = {NODE_USABLE, "/dev/nvidiactl"}, .gpu = {NODE_USABLE, "/dev/nvidia0"}};
    return facts;
}

static const char *causes(Arena *arena, const Facts *facts) {
    Judge judge = {arena, knowledge_create(arena), facts};
    judge_hardware(&judge);
    judge_driver_state(&judge);
    judge_platform(&judge);
    StrList ids = {0};
    FOR_EACH (finding, judge.findings)
        VEC_PUSH(arena, ids, cause_id((*finding)->cause));
    return str_join(arena, ids, " ");
}

static void unknown_facts_raise_nothing(void **state) {
    Facts facts = {0};
    assert_string_equal(causes(*state, &facts), "");
    facts.host.has_nvidia_gpu.state = YES;
    facts.host.platform = (Platform){.container = CONTAINER_DOCKER, .slurm = SLURM_JOB};
    assert_string_equal(causes(*state, &facts), "");
    facts.host.platform = (Platform){.wsl = 2};
    assert_string_equal(causes(*state, &facts), "");
}

static void a_container_loses_every_node_at_once(void **state) {
    Facts facts = healthy(*state);
    facts.host.platform.container = CONTAINER_DOCKER;
    assert_string_equal(causes(*state, &facts), "");
    facts.host.driver.devices.gpu.state = NODE_BLOCKED;
    assert_string_equal(causes(*state, &facts), "container-no-gpu-access");
    facts.host.driver.devices.control.state = NODE_BLOCKED;
    assert_string_equal(causes(*state, &facts), "container-lost-gpu");
}

static void a_blocked_gpu_is_the_schedulers_doing_where_there_is_one(void **state) {
    Facts facts = healthy(*state);
    facts.host.driver.devices.gpu.state = NODE_BLOCKED;
    assert_string_equal(causes(*state, &facts), "device-permission");
    facts.host.platform = (Platform){.slurm = SLURM_JOB, .container = CONTAINER_APPTAINER};
    assert_string_equal(causes(*state, &facts), "no-nvidia-gpu");
}

static void a_simulator_needs_no_gpu(void **state) {
    Facts facts = {.host.has_nvidia_gpu = {NO}};
    assert_string_equal(causes(*state, &facts), "no-nvidia-gpu");
    Component *program = VEC_ADD(*state, facts.target.components);
    VEC_PUSH(*state, program->libraries,
             (Library){.kind.id = "cudart", .flavour = FLAVOUR_SIMULATOR});
    assert_string_equal(causes(*state, &facts), "");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        ARENA_TEST(unknown_facts_raise_nothing),
        ARENA_TEST(a_container_loses_every_node_at_once),
        ARENA_TEST(a_blocked_gpu_is_the_schedulers_doing_where_there_is_one),
        ARENA_TEST(a_simulator_needs_no_gpu),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
