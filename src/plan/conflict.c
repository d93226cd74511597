#include "plan/conflict.h"

#include "knowledge/cuda.h"
#include "plan/driver.h"
#include "plan/recipe.h"
#include "plan/source.h"
#include "plan/writer.h"

static const char *gpu_title(Arena *arena, const Gpu *gpu) {
    const char *arch = arch_name(arena, (Arch){.capability = gpu->capability});
    return str_equal(gpu_name(gpu), arch) ? arch
                                          : str_format(arena, "the %s (%s)", gpu_name(gpu), arch);
}

static Conflict gpu_pair_conflict(const Order *order, const Site *site, const Gpu *a,
                                  const Gpu *b) {
    Arena *arena = order->arena;
    Conflict conflict = {0};
    Gpu pair[] = {*a, *b};
    Host host = {.platform = site->host.platform, .gpus = {pair, 2, 2}}, changed;
    Fix fix;
    if (plan_driver(arena, order->knowledge, &host, (Version){0}, &fix, &changed))
        return conflict;
    VEC_PUSH(arena, conflict.constraints, gpu_title(arena, a));
    VEC_PUSH(arena, conflict.constraints, gpu_title(arena, b));
    conflict.summary = str_format(arena, "no driver serves both %s, and a machine has only one",
                                  str_enumerate(arena, conflict.constraints));
    VEC_PUSH(arena, conflict.fixes,
             (Fix){"Plan for one of them with --gpu; the other needs a machine of its own, and no "
                   "build from source changes that"});
    return conflict;
}

Conflict conflict_of_gpus(const Order *order) {
    FOR_EACH (site, order->sites) {
        FOR_EACH (a, site->host.gpus) {
            FOR_EACH (b, site->host.gpus) {
                Conflict conflict = a->capability < b->capability
                                        ? gpu_pair_conflict(order, site, a, b)
                                        : (Conflict){0};
                if (conflict.summary)
                    return conflict;
            }
        }
    }
    return (Conflict){0};
}

static Basket choose_under(const Market *market, Constraints constraints) {
    return market_choose(market, (Terms){constraints, .takes_cautions = true, .any_driver = true});
}

static bool is_for_jetson(const Market *market) {
    FOR_EACH (site, market->order->sites)
        if (site->host.platform.jetson)
            return true;
    return false;
}

static bool has_jetson_gpu(const Market *market) {
    FOR_EACH (gpu, market->gpus)
        if (architecture_of(market->order->knowledge, gpu->capability).jetson)
            return true;
    return false;
}

/* Drops each constraint in turn, and keeps it out if the rest still cannot be met. */
static Constraints smallest_conflict(const Market *market) {
    Constraints kept = 0;
    if (is_for_jetson(market))
        return CONSTRAINT(BIT_PLATFORM);
    FOR_EACH (offers, market->components)
        FOR_EACH (offer, *offers)
            kept |= offer->breaks;
    for (int bit = 0; bit < BIT_COUNT; bit++)
        if (kept & CONSTRAINT(bit) && !choose_under(market, kept & ~CONSTRAINT(bit)).count)
            kept &= ~CONSTRAINT(bit);
    return kept;
}

static const char *platform_title(Arena *arena, const Platform *platform) {
    if (platform->jetson)
        return "Jetson, whose builds come from NVIDIA with JetPack";
    if (platform_is_windows(platform))
        return "Windows";
    Version glibc = platform->glibc.value;
    return str_format(arena, "Linux%s%s%s", platform->arm ? " on Arm" : "",
                      version_known(glibc) ? " with glibc " : "", glibc.text);
}

static const char *constraint_title(const Market *market, int bit) {
    const Order *order = market->order;
    Arena *arena = order->arena;
    if (bit >= BIT_FIRST_GPU)
        return gpu_title(arena, &market->gpus.items[bit - BIT_FIRST_GPU]);
    if (bit == BIT_INDEX)
        return order->source.text;
    if (bit >= BIT_FIRST_WISH)
        return order->wishes.items[bit - BIT_FIRST_WISH].text;
    StrList titles = {0};
    FOR_EACH (site, order->sites) {
        if (bit == BIT_PLATFORM)
            strlist_add_unique(arena, &titles, platform_title(arena, &site->host.platform));
        else if (version_known(site->python))
            strlist_add_unique(arena, &titles, str_format(arena, "Python %s", site->python.text));
    }
    return str_join(arena, titles, " with ");
}

const char *basket_pythons(Arena *arena, Basket basket) {
    enum { LAST_MINOR = 40 };
    StrList pythons = {0};
    for (int minor = 0; minor <= LAST_MINOR; minor++) {
        Version python = version_of(3, minor, -1);
        bool shared = true;
        FOR_EACH (offer, basket)
            shared &= build_has_python(&(*offer)->candidate.build, python);
        if (shared)
            VEC_PUSH(arena, pythons, str_copy(arena, python.text));
    }
    if (pythons.count < 2)
        return pythons.count ? str_format(arena, "Python %s", pythons.items[0]) : NULL;
    return str_format(arena, "Python %s to %s", pythons.items[0], pythons.items[pythons.count - 1]);
}

/* Says what could be had without one of the colliding constraints. */
static void offer_way_out(const Market *market, int bit, Conflict *conflict) {
    Arena *arena = market->order->arena;
    Terms terms = {ALL_CONSTRAINTS & ~CONSTRAINT(bit)};
    Basket basket = market_choose(market, terms);
    basket = basket.count ? basket : choose_under(market, terms.constraints);
    StrList titles = {0};
    FOR_EACH (offer, basket)
        VEC_PUSH(arena, titles, recipe_title(arena, &(*offer)->candidate));
    const char *pythons = basket_pythons(arena, basket), *change = NULL;
    if (bit == BIT_PYTHON && pythons)
        change = str_format(arena, "Make an environment with %s", pythons);
    else if (bit == BIT_PLATFORM &&
             platform_is_windows(&market->order->sites.items[0].host.platform))
        change = "Work under WSL 2 (--os wsl)";
    else if (bit >= BIT_FIRST_WISH && (bit < BIT_FIRST_GPU || market->gpus.count > 1))
        change = str_format(arena, "Do without %s", constraint_title(market, bit));
    if (basket.count && change)
        VEC_PUSH(arena, conflict->fixes,
                 (Fix){str_format(arena, "%s, and plan again: that allows %s", change,
                                  str_enumerate(arena, titles))});
}

static Conflict plain_conflict(Arena *arena, const char *asked, const char *obstacle,
                               const char *summary) {
    Conflict conflict = {.summary = summary};
    VEC_PUSH(arena, conflict.constraints, asked);
    VEC_PUSH(arena, conflict.constraints, obstacle);
    return conflict;
}

static Conflict without_cuda(const Market *market, int bit, const char *package, VariantKind kind) {
    Arena *arena = market->order->arena;
    const char *asked = constraint_title(market, bit);
    Conflict conflict = plain_conflict(
        arena, asked, "an NVIDIA GPU",
        str_format(arena, "%s gives a build of %s for %s, which cannot use an NVIDIA GPU", asked,
                   package, variant_name(kind)));
    offer_way_out(market, bit, &conflict);
    return conflict;
}

static Conflict wheel_conflict(Arena *arena, const Wish *wish, const Site *site) {
    const Platform *platform = &site->host.platform;
    const Wheel *wheel = wish->wheel;
    Version python = wheel_python(wheel);
    const char *built, *present;
    bool runs = wheel_fits_platform(wheel, platform_is_windows(platform), platform->arm);
    if (!runs) {
        built = str_enumerate(arena, wheel->platforms);
        present = platform_title(arena, platform);
    } else if (wheel_fits_python(wheel, site->python) == NO) {
        built = version_known(python) ? str_format(arena, "Python %s", python.text)
                                      : str_enumerate(arena, wheel->pythons);
        present = str_format(arena, "Python %s", site->python.text);
    } else {
        return (Conflict){0};
    }
    Conflict conflict =
        plain_conflict(arena, wish->text, present,
                       str_format(arena, "%s is built for %s, and cannot be installed for %s",
                                  wish->text, built, present));
    if (runs && version_known(python))
        VEC_PUSH(arena, conflict.fixes,
                 (Fix){str_format(arena, "Make an environment with %s, and plan again", built)});
    VEC_PUSH(arena, conflict.fixes,
             (Fix){str_format(arena, "Ask for %s==%s in place of the wheel, and plan again",
                              wheel->name, pep440_text(arena, &wheel->version))});
    return conflict;
}

Conflict conflict_of_requirements(const Market *market) {
    const Order *order = market->order;
    Conflict conflict = {0};
    FOR_EACH (wish, order->wishes) {
        int bit = BIT_FIRST_WISH + (int)(wish - order->wishes.items);
        if (wish->variant.kind > VARIANT_CUDA)
            return without_cuda(market, bit, wish->name, wish->variant.kind);
        FOR_EACH (site, order->sites)
            if (wish->wheel && !conflict.summary)
                conflict = wheel_conflict(order->arena, wish, site);
    }
    return order->source.other ? without_cuda(market, BIT_INDEX, "torch", order->source.other)
                               : conflict;
}

static void offer_source_builds(const Market *market, Conflict *conflict) {
    const Order *order = market->order;
    Host host = order->sites.items[0].host;
    host.gpus.items = market->gpus.items;
    host.gpus.count = host.gpus.capacity = market->gpus.count;
    Script script = {order->arena, order->knowledge, &host, order->python};
    FOR_EACH (offers, market->components) {
        bool has_build = false;
        FOR_EACH (offer, *offers)
            has_build |= !offer->breaks;
        if (has_build || !offers->count)
            continue;
        const Wish *wish = wishes_find(order->wishes, offers->items[0].candidate.build.package);
        Fix fix;
        if (!plan_source_build(script, wish, &fix))
            continue;
        if (!source_build_meets(&script, wish))
            fix.summary = str_format(
                order->arena, "%s; this does not meet %s, which is not made for such a toolkit",
                fix.summary, wish->text);
        fix_write(order->arena, &fix, host_dialect(&host));
        VEC_PUSH(order->arena, conflict->fixes, fix);
    }
}

/* Not where only requirements collide, nor on a Windows that the project publishes nothing for. */
static bool compiling_may_help(const Market *market, Constraints colliding) {
    if (colliding & CONSTRAINT(BIT_PLATFORM))
        return !platform_is_windows(&market->order->sites.items[0].host.platform);
    return colliding & CONSTRAINT(BIT_PYTHON) || colliding >> BIT_FIRST_GPU;
}

Conflict conflict_of_market(const Market *market) {
    Arena *arena = market->order->arena;
    Constraints colliding = smallest_conflict(market);
    Conflict conflict = {0};
    for (int bit = BIT_COUNT; bit-- > 0;) {
        if (!(colliding & CONSTRAINT(bit)))
            continue;
        VEC_PUSH(arena, conflict.constraints, constraint_title(market, bit));
        offer_way_out(market, bit, &conflict);
    }
    StrList names = component_names(arena), wished = {0};
    FOR_EACH (name, names)
        if (wishes_find(market->order->wishes, *name))
            VEC_PUSH(arena, wished, *name);
    const char *builds =
        str_format(arena, "%s of %s", wished.count > 1 ? "builds with one CUDA and cuDNN" : "build",
                   str_enumerate(arena, wished));
    conflict.summary =
        str_format(arena, "no released %s %s %s%s", builds, wished.count > 1 ? "suit" : "suits",
                   conflict.constraints.count == 2 ? "both " : "",
                   conflict.constraints.count ? str_enumerate(arena, conflict.constraints)
                                              : "one environment");
    if (conflict.constraints.count < 2)
        VEC_PUSH(arena, conflict.constraints, str_format(arena, "every released %s", builds));
    if (is_for_jetson(market) || has_jetson_gpu(market)) {
        VEC_PUSH(arena, conflict.fixes,
                 (Fix){"Install NVIDIA's build for this board's JetPack release, or run its "
                       "container: https://docs.nvidia.com/deeplearning/frameworks"});
        return conflict;
    }
    if (wished.count > 1)
        VEC_PUSH(arena, conflict.fixes, (Fix){"Plan for each alone, in an environment of its own"});
    if (compiling_may_help(market, colliding))
        offer_source_builds(market, &conflict);
    return conflict;
}
