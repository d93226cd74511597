#include "plan/solver.h"

#include "rules/rules.h"

Version driver_wanted(Knowledge *knowledge, const Candidate *candidate, const Host *host) {
    Version lowest = candidate_lowest_driver(knowledge, candidate, host);
    Version present = host->driver.version.value;
    bool serves = version_known(present) && !version_below(present, version_prefix(lowest, 1));
    FOR_EACH (gpu, host->gpus)
        serves &= driver_misfit(knowledge, host, gpu) == MISFIT_NONE;
    return serves ? (Version){0} : lowest;
}

/* A defect of some GPUs is certain to matter to a plan, although no message has shown it yet. */
static Reported foreseen_symptoms(const Order *order) {
    Table table = knowledge_table(order->knowledge, "known_bad.tsv");
    Reported reported = {0};
    FOR_EACH (row, table)
        if (row_text(row, "gpus") && row_text(row, "symptom") &&
            str_equal(row_text(row, "needs"), "symptom"))
            VEC_PUSH(order->arena, reported.symptoms, (Symptom){row_text(row, "symptom")});
    return reported;
}

static void judge_on_gpu(const Market *market, Facts *facts, size_t index, Offer *offer) {
    const Order *order = market->order;
    facts->host.gpus.items = &market->gpus.items[index];
    facts->host.gpus.count = 1;
    Judge judge = {order->arena, order->knowledge, facts};
    const Component *component = &facts->target.components.items[0];
    bool fails = !candidate_may_serve(order->knowledge, &offer->candidate, &facts->host);
    if (!fails)
        judge_build(&judge, component);
    FOR_EACH (found, judge.findings) {
        const Finding *finding = *found;
        bool is_defect = finding->cause == CAUSE_KNOWN_BAD_RELEASE;
        if (is_defect) {
            Facts unwarned = *facts;
            unwarned.reported = (Reported){0};
            Judge plain = {order->arena, order->knowledge, &unwarned};
            judge_known_defects(&plain, component);
            fails |= plain.findings.count > 0;
        } else {
            fails |= finding->severity == SEVERITY_ERROR;
        }
        if (finding->severity != SEVERITY_NOTE)
            strlist_add_unique(order->arena, &offer->cautions,
                               is_defect ? finding->evidence.items[0].text : finding->summary);
    }
    offer->breaks |= fails ? CONSTRAINT(BIT_FIRST_GPU + index) : 0;
}

static void judge_wishes(const Order *order, Offer *offer) {
    Candidate *candidate = &offer->candidate;
    const Wish *own = wishes_find(order->wishes, candidate->build.package);
    if (!candidate_narrow(order->arena, candidate, own))
        offer->breaks |= CONSTRAINT(BIT_FIRST_WISH + (own - order->wishes.items));
    FOR_EACH (wish, order->wishes) {
        if (!str_equal(own->name, "torch") || !wish_is_companion(wish) ||
            candidate_add_companion(order->knowledge, candidate, wish))
            continue;
        offer->breaks |= CONSTRAINT(BIT_FIRST_WISH + (wish - order->wishes.items));
        /* For saying what could be had without that wish. */
        candidate_add_companion(order->knowledge, candidate, &(Wish){wish->name});
    }
}

static void judge_source(const Order *order, Builds builds, Offer *offer) {
    Candidate *candidate = &offer->candidate;
    if (!torch_source_allows(&order->source, builds, &candidate->build, candidate->release))
        offer->breaks |= CONSTRAINT(BIT_INDEX);
    bool tagged = torch_source_holds(&order->source, &candidate->build);
    FOR_EACH (wish, order->wishes)
        tagged |= wish_is_of_torch(wish) && wish->variant.kind == VARIANT_CUDA;
    if (tagged && str_equal(candidate->build.package, "torch"))
        candidate_take_from_index(order->knowledge, candidate);
}

static void judge_sites(const Order *order, Offer *offer) {
    const Candidate *candidate = &offer->candidate;
    FOR_EACH (site, order->sites) {
        if (!build_has_python(&candidate->build, site->python))
            offer->breaks |= CONSTRAINT(BIT_PYTHON);
        if (!candidate_suits_platform(candidate, &site->host.platform))
            offer->breaks |= CONSTRAINT(BIT_PLATFORM);
    }
    Constraints of_hardware = CONSTRAINT(BIT_PLATFORM) | ALL_CONSTRAINTS << BIT_FIRST_GPU;
    FOR_EACH (site, order->sites) {
        Version wanted = offer->breaks & of_hardware
                             ? (Version){0}
                             : driver_wanted(order->knowledge, candidate, &site->host);
        offer->driver = version_higher(offer->driver, wanted);
    }
}

static void gather_gpus(Market *market) {
    FOR_EACH (site, market->order->sites) {
        FOR_EACH (gpu, site->host.gpus) {
            bool is_new = gpu->capability && market->gpus.count < BIT_COUNT - BIT_FIRST_GPU;
            FOR_EACH (known, market->gpus)
                is_new &= known->capability != gpu->capability;
            if (is_new)
                VEC_PUSH(market->order->arena, market->gpus, *gpu);
        }
    }
}

/* Plain pip gives a CUDA build on some platforms only, and an index serves them all. */
static const Host *most_demanding_host(const Order *order) {
    FOR_EACH (site, order->sites)
        if (!str_equal(platform_name(&site->host.platform), "linux"))
            return &site->host;
    return &order->sites.items[0].host;
}

Market market_open(const Order *order, Supply supply) {
    Arena *arena = order->arena;
    const Host *host = most_demanding_host(order);
    Market market = {order};
    Facts facts = {.host.platform = host->platform, .reported = foreseen_symptoms(order)};
    gather_gpus(&market);
    StrList names = component_names(arena);
    FOR_EACH (name, names) {
        if (!wishes_find(order->wishes, *name))
            continue;
        Candidates candidates = candidates_of(order->knowledge, *name, supply, host);
        Offers *offers = VEC_ADD(arena, market.components);
        Builds builds = builds_of(order->knowledge, *name);
        size_t leading = 0; /* the builds of an index that was asked for come first */
        FOR_EACH (candidate, candidates) {
            Offer offer = {*candidate};
            judge_wishes(order, &offer);
            judge_source(order, builds, &offer);
            facts.target = candidate_install(arena, &offer.candidate, &(Target){0});
            for (size_t i = 0; i < market.gpus.count; i++)
                judge_on_gpu(&market, &facts, i, &offer);
            judge_sites(order, &offer);
            bool leads = torch_source_holds(&order->source, &candidate->build);
            VEC_INSERT(arena, *offers, leads ? leading++ : offers->count, offer);
        }
    }
    return market;
}

/* Whether the libraries that `fixed` insists on serve `other` too. */
static bool lends_libraries(const Candidate *fixed, const Candidate *other) {
    if (!candidate_has_libraries(fixed, "pinned"))
        return true;
    /* JAX and CuPy accept any minor version of CUDA; the others need the one they are built with.
     */
    bool any_minor =
        str_equal(other->build.package, "jax") || str_equal(other->build.package, "cupy");
    return !candidate_has_libraries(other, "pinned") &&
           !version_below(fixed->build.cudnn, other->build.cudnn) &&
           (any_minor || !version_below(fixed->build.cuda, other->build.cuda));
}

/* One environment has one cuDNN, and one process should have one CUDA. */
static bool can_share(const Candidate *a, const Candidate *b) {
    int major = a->build.cuda.part[0];
    return major == b->build.cuda.part[0] &&
           (major >= 11 || a->build.cuda.part[1] == b->build.cuda.part[1]) &&
           version_compare(version_prefix(a->build.cudnn, 1), b->build.cudnn) == 0 &&
           lends_libraries(a, b) && lends_libraries(b, a);
}

static bool meets(const Offer *offer, Terms terms) {
    bool driver_allowed =
        terms.any_driver || !version_known(offer->driver) ||
        (version_known(terms.driver) && offer->driver.part[0] <= terms.driver.part[0]);
    return !(offer->breaks & terms.constraints) && driver_allowed &&
           !(terms.only_confirmed && offer->candidate.build.unconfirmed) &&
           (terms.takes_cautions || !offer->cautions.count);
}

static bool fits_basket(Basket basket, const Offer *offer) {
    FOR_EACH (chosen, basket)
        if (!can_share(&(*chosen)->candidate, &offer->candidate))
            return false;
    return true;
}

static const Offer *next_offer(Offers offers, const Offer *after, Terms terms, Basket basket) {
    for (size_t i = after ? (size_t)(after - offers.items) + 1 : 0; i < offers.count; i++)
        if (meets(&offers.items[i], terms) && fits_basket(basket, &offers.items[i]))
            return &offers.items[i];
    return NULL;
}

/* Looking ahead keeps a component that nothing suits from being tried under every choice before it.
 */
static bool rest_has_offers(const Market *market, Terms terms, Basket basket) {
    for (size_t i = basket.count; i < market->components.count; i++)
        if (!next_offer(market->components.items[i], NULL, terms, basket))
            return false;
    return true;
}

Basket market_choose(const Market *market, Terms terms) {
    Basket basket = {0};
    const Offer *after = NULL;
    if (!rest_has_offers(market, terms, basket))
        return basket;
    while (basket.count < market->components.count) {
        const Offer *offer =
            next_offer(market->components.items[basket.count], after, terms, basket);
        if (!offer && !basket.count)
            break;
        if (offer)
            VEC_PUSH(market->order->arena, basket, offer);
        after =
            offer && rest_has_offers(market, terms, basket) ? NULL : basket.items[--basket.count];
    }
    return basket;
}
