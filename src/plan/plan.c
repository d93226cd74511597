#include "plan/plan.h"

#include "plan/compat.h"
#include "plan/conflict.h"
#include "plan/driver.h"
#include "plan/recipe.h"
#include "plan/writer.h"
#include "rules/rules.h"

static bool passes_rules(const Order *order, const Facts *facts) {
    Findings findings = rules_apply(order->arena, order->knowledge, facts);
    FOR_EACH (finding, findings)
        if ((*finding)->severity == SEVERITY_ERROR)
            return false;
    return true;
}

/* Sites that need the same get one step. */
static void add_step(Arena *arena, Plan *plan, const Site *site, DriverStep step) {
    DriverStep *same = NULL;
    fix_write(arena, &step.fix, host_dialect(&site->host));
    fix_write(arena, &step.instead, host_dialect(&site->host));
    FOR_EACH (earlier, plan->steps)
        if (str_equal(earlier->fix.summary, step.fix.summary) &&
            str_equal(earlier->instead.summary, step.instead.summary) &&
            str_equal(str_join(arena, earlier->fix.commands, "\n"),
                      str_join(arena, step.fix.commands, "\n")))
            same = earlier;
    if (!same) {
        same = VEC_ADD(arena, plan->steps);
        *same = step;
    }
    if (site->name)
        VEC_PUSH(arena, same->sites, site->name);
}

static void offer_compat(const Order *order, const Plan *plan, Facts facts, DriverStep *step) {
    Script script = {order->arena, order->knowledge, &facts.host, order->python};
    Fix fix;
    if (plan_compat(script, plan->set.items[0].build.cuda, &fix, &facts.target) &&
        passes_rules(order, &facts)) {
        step->instead = fix;
        step->instead.checked = true;
    }
}

/* Adds the driver that the site needs, and runs the rules on what it would then be. */
static bool serve_site(const Order *order, const Site *site, Plan *plan) {
    Arena *arena = order->arena;
    Facts facts = {site->host};
    DriverStep step = {0};
    FOR_EACH (candidate, plan->set) {
        step.lowest =
            version_higher(step.lowest, driver_wanted(order->knowledge, candidate, &site->host));
        facts.target = candidate_install(arena, candidate, &facts.target);
    }
    if (!version_known(step.lowest))
        return passes_rules(order, &facts);
    plan->driver = version_higher(plan->driver, step.lowest);
    offer_compat(order, plan, facts, &step);
    if (!plan_driver(arena, order->knowledge, &site->host, step.lowest, &step.fix, &facts.host))
        return false;
    step.fix.checked = true;
    if (version_known(site->host.driver.version.value) || !site->host.described)
        add_step(arena, plan, site, step);
    return passes_rules(order, &facts);
}

/* Whether a wheel or an index is named, which conda's packages would pass over. */
static bool asks_for_wheels(const Order *order) {
    FOR_EACH (wish, order->wishes)
        if (wish->wheel)
            return true;
    return order->source.text != NULL;
}

static const char *pythons_needed(const Order *order, Basket basket) {
    FOR_EACH (wish, order->wishes)
        if (wish->wheel && version_known(wheel_python(wish->wheel)))
            return str_format(order->arena, "Python %s", wheel_python(wish->wheel).text);
    return basket_pythons(order->arena, basket);
}

/* An extra index does not shut out PyPI, and pip takes the newest release of the two. */
static void note_extra_index(const Market *market, const Candidate *torch, Plan *plan) {
    const Order *order = market->order;
    const TorchSource *source = &order->source;
    if (!source->cudas.count || source->exclusive || !source->outranks)
        return;
    Constraints of_machine = CONSTRAINT(BIT_INDEX) | ALL_CONSTRAINTS << BIT_FIRST_GPU;
    bool has_newer = false;
    FOR_EACH (offer, market->components.items[0])
        has_newer |= !(offer->breaks & ~of_machine) &&
                     strlist_contains(offer->candidate.build.channels, "pypi") &&
                     version_below(torch->release, offer->candidate.release);
    if (!torch_source_holds(source, &torch->build))
        VEC_PUSH(order->arena, plan->notes,
                 str_format(order->arena, "this torch is not from %s, which has none that suits",
                            source->text));
    else if (has_newer)
        VEC_PUSH(order->arena, plan->notes,
                 str_format(order->arena,
                            "despite %s, pip would take a newer torch from PyPI; run these "
                            "commands before you install the file",
                            source->text));
}

/* The usual commands then find these in place, and add what they depend on. */
static void install_wheels(const Order *order, Script *script) {
    StrList urls = {0};
    FOR_EACH (wish, order->wishes)
        if (wish->url)
            VEC_PUSH(order->arena, urls, wish->url);
    if (urls.count)
        script_pip_install(script, urls, (InstallOptions){.no_dependencies = true});
}

static void add_notes(const Market *market, Basket basket, Plan *plan) {
    const Order *order = market->order;
    Arena *arena = order->arena;
    FOR_EACH (offer, basket) {
        const Build *build = &(*offer)->candidate.build;
        FOR_EACH (caution, (*offer)->cautions)
            VEC_PUSH(arena, plan->notes, *caution);
        if (build->unconfirmed || !build->archs.count)
            VEC_PUSH(arena, plan->notes, unconfirmed_note(arena, build));
    }
    if (wishes_find(order->wishes, "xformers") && row_text(plan->set.items[0].form, "options"))
        VEC_PUSH(arena, plan->notes,
                 "the tables do not list xformers by CUDA, and its index may lack this one");
    note_extra_index(market, plan->set.items, plan);
    const char *pythons = pythons_needed(order, basket);
    if (!version_known(order->sites.items[0].python) && pythons)
        VEC_PUSH(arena, plan->notes, str_format(arena, "it needs %s", pythons));
    if (order->python.installer >= INSTALLER_CONDA && !plan->set.items[0].conda &&
        !asks_for_wheels(order))
        VEC_PUSH(arena, plan->notes,
                 "these are wheels, since the tables have no conda packages that serve as well");
}

static bool is_listed(const Plans *plans, Basket basket) {
    FOR_EACH (plan, plans->plans) {
        bool same = true;
        for (size_t i = 0; i < basket.count; i++)
            same &=
                version_agrees(plan->set.items[i].release, basket.items[i]->candidate.release) &&
                version_agrees(plan->set.items[i].build.cuda,
                               basket.items[i]->candidate.build.cuda);
        if (same)
            return true;
    }
    return false;
}

static bool add_plan(const Market *market, Terms terms, Plans *plans) {
    const Order *order = market->order;
    Arena *arena = order->arena;
    Basket basket = market_choose(market, terms);
    Plan plan = {0};
    if (!basket.count || is_listed(plans, basket))
        return false;
    FOR_EACH (offer, basket)
        VEC_PUSH(arena, plan.set, (*offer)->candidate);
    FOR_EACH (site, order->sites)
        if (!serve_site(order, site, &plan))
            return false;
    Host all = {.gpus = {market->gpus.items, market->gpus.count, market->gpus.count}};
    Script script = {arena, order->knowledge, &order->sites.items[0].host, order->python};
    recipe_remove_rivals(&script, plan.set, &order->installed);
    install_wheels(order, &script);
    recipe_install(&script, plan.set, host_last_cudnn(order->knowledge, &all), &plan.notes);
    plan.install = script.steps;
    plan.commands = steps_write(arena, plan.install, host_dialect(script.host));
    add_notes(market, basket, &plan);
    VEC_PUSH(arena, plans->plans, plan);
    return true;
}

/* The lowest driver above `floor` that some build asks for. */
static Version next_driver(const Market *market, Version floor) {
    Version next = {0};
    FOR_EACH (offers, market->components)
        FOR_EACH (offer, *offers)
            if (!offer->breaks && offer->driver.part[0] > floor.part[0] &&
                (!version_known(next) || version_below(offer->driver, next)))
                next = offer->driver;
    return next;
}

static bool add_with_lowest_driver(const Market *market, Terms terms, Plans *plans) {
    while (version_known(terms.driver = next_driver(market, terms.driver)))
        if (add_plan(market, terms, plans))
            return true;
    return false;
}

/* Where no site has a driver that could stay, asking little of the next one gains nothing. */
static bool has_driver_to_keep(const Order *order) {
    FOR_EACH (site, order->sites) {
        bool keeps = version_known(site->host.driver.version.value);
        FOR_EACH (gpu, site->host.gpus)
            keeps &= driver_misfit(order->knowledge, &site->host, gpu) != MISFIT_DROPPED;
        if (keeps)
            return true;
    }
    return false;
}

static bool add_with_present_driver(const Market *market, Plans *plans) {
    return add_plan(market, (Terms){ALL_CONSTRAINTS}, plans) ||
           add_plan(market, (Terms){ALL_CONSTRAINTS, .takes_cautions = true}, plans);
}

static bool add_with_other_driver(const Market *market, Plans *plans) {
    bool sparing = has_driver_to_keep(market->order);
    for (int takes_cautions = 0; takes_cautions <= 1; takes_cautions++) {
        Terms terms = {ALL_CONSTRAINTS, takes_cautions, .any_driver = !sparing};
        if (sparing ? add_with_lowest_driver(market, terms, plans) : add_plan(market, terms, plans))
            return true;
    }
    return false;
}

/* The newest of all, as a second plan, where only the driver stands in its way. */
static void add_newest(const Market *market, Plans *plans) {
    Terms terms = {ALL_CONSTRAINTS, .any_driver = true};
    Basket basket = market_choose(market, terms);
    bool newer = false;
    for (size_t i = 0; i < basket.count; i++)
        newer |= version_below(plans->plans.items[0].set.items[i].release,
                               basket.items[i]->candidate.release);
    if (newer)
        add_plan(market, terms, plans);
}

static void note_other_python(const Market *market, Plan *plan) {
    Arena *arena = market->order->arena;
    Basket basket = market_choose(market, (Terms){ALL_CONSTRAINTS & ~CONSTRAINT(BIT_PYTHON)});
    const char *pythons = basket.count ? basket_pythons(arena, basket) : NULL;
    bool wheel_fixes_python = false;
    FOR_EACH (wish, market->order->wishes)
        wheel_fixes_python |= wish->wheel != NULL;
    if (pythons && plan->steps.count && !wheel_fixes_python)
        VEC_PUSH(arena, plan->notes,
                 str_format(arena, "the present driver runs %s, which needs %s",
                            recipe_title(arena, &basket.items[0]->candidate), pythons));
}

/* A driver need not be changed for the sake of a line that names a CUDA version. */
static void note_other_source(const Market *market, Plan *plan) {
    const Order *order = market->order;
    Constraints named = CONSTRAINT(BIT_INDEX);
    StrList lines = {0};
    if (order->source.text)
        VEC_PUSH(order->arena, lines, order->source.text);
    FOR_EACH (wish, order->wishes)
        if (wish->wheel) {
            named |= CONSTRAINT(BIT_FIRST_WISH + (wish - order->wishes.items));
            VEC_PUSH(order->arena, lines, wish->text);
        }
    Basket basket = market_choose(market, (Terms){~named});
    if (lines.count && basket.count)
        VEC_PUSH(order->arena, plan->notes,
                 str_format(order->arena,
                            "the present driver cannot run what %s gives; without that, it runs %s",
                            str_enumerate(order->arena, lines),
                            recipe_title(order->arena, &basket.items[0]->candidate)));
}

static const char *unknown_index(const Order *order) {
    Builds builds = builds_of(order->knowledge, "torch");
    FOR_EACH (build, builds)
        if (torch_source_holds(&order->source, build))
            return NULL;
    if (!order->source.cudas.count)
        return NULL;
    return str_format(order->arena,
                      "the tables of %s know no build of torch for the CUDA %s of '%s'; see "
                      "`whycuda plan --matrix torch`, or give newer tables with --data",
                      knowledge_date(order->knowledge), order->source.cudas.items[0].text,
                      order->source.text);
}

/* A release that the tables lack may exist all the same, so it is no conflict. */
static const char *unknown_release(const Market *market) {
    const Order *order = market->order;
    Constraints met = 0;
    FOR_EACH (offers, market->components) {
        FOR_EACH (offer, *offers) {
            bool is_torch = str_equal(offer->candidate.build.package, "torch");
            FOR_EACH (wish, order->wishes) {
                Constraints own = CONSTRAINT(BIT_FIRST_WISH + (wish - order->wishes.items));
                bool judged = str_equal(wish->name, offer->candidate.build.package) ||
                              (is_torch && wish_is_companion(wish));
                met |= judged ? own & ~offer->breaks : 0;
            }
        }
    }
    FOR_EACH (wish, order->wishes)
        if (!(met & CONSTRAINT(BIT_FIRST_WISH + (wish - order->wishes.items))))
            return str_format(
                order->arena,
                "the tables of %s know no GPU build that meets '%s'; see `whycuda plan "
                "--matrix %s`, or give newer tables with --data",
                knowledge_date(order->knowledge), wish->text, wish->name);
    return unknown_index(order);
}

/* The tables know conda's builds of torch, torchvision and torchaudio only. */
static bool conda_has_all(const Order *order) {
    FOR_EACH (wish, order->wishes)
        if (!str_starts(wish->name, "torch") || str_equal(wish->name, "torchtext"))
            return false;
    return order->python.installer >= INSTALLER_CONDA && !asks_for_wheels(order);
}

static bool has_unconfirmed(const Plan *plan) {
    FOR_EACH (candidate, plan->set)
        if (candidate->build.unconfirmed)
            return true;
    return false;
}

const char *plans_make(const Order *order, Plans *plans) {
    *plans = (Plans){0};
    Market wheels = market_open(order, SUPPLY_WHEELS), conda = {0};
    plans->conflict = conflict_of_requirements(&wheels);
    if (plans->conflict.summary)
        return NULL;
    const char *problem = unknown_release(&wheels);
    if (conda_has_all(order))
        conda = market_open(order, order->python.installer == INSTALLER_PIXI ? SUPPLY_CONDA_FORGE
                                                                             : SUPPLY_CONDA);
    if (problem && (!conda.order || unknown_release(&conda)))
        return problem;
    plans->conflict = conflict_of_gpus(order);
    if (plans->conflict.summary)
        return NULL;
    bool by_conda = conda.order && add_with_present_driver(&conda, plans);
    if (!by_conda && !add_with_present_driver(&wheels, plans)) {
        by_conda = conda.order && add_with_other_driver(&conda, plans);
        if (!by_conda && !add_with_other_driver(&wheels, plans)) {
            plans->conflict = conflict_of_market(&wheels);
            return NULL;
        }
        note_other_python(by_conda ? &conda : &wheels, &plans->plans.items[0]);
        note_other_source(&wheels, &plans->plans.items[0]);
    }
    /* A second choice for the same driver, in case an unconfirmed build turns out not to exist. */
    if (has_unconfirmed(&plans->plans.items[0]))
        add_plan(by_conda ? &conda : &wheels,
                 (Terms){ALL_CONSTRAINTS, .driver = plans->plans.items[0].driver,
                         .only_confirmed = true},
                 plans);
    add_newest(by_conda ? &conda : &wheels, plans);
    return NULL;
}
