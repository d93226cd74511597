/* The facts cut into named parts, each of which can be compared with its like on another machine
 * and put in its place. Whatever a snapshot holds belongs to some part, unless it only says where
 * a thing is. */
#pragma once

#include "facts/facts.h"

typedef enum {
    PART_FIELDS,
    PART_VARIABLE,
    PART_COMPONENT,
    PART_LIBRARY,
    PART_PACKAGE,
    PART_SYMPTOMS,
} PartKind;

typedef enum {
    WEIGHT_STACK,      /* tells one stack from another */
    WEIGHT_INCIDENTAL, /* varies between like machines, or from job to job */
    WEIGHT_MINOR,      /* worth a mention only where it changes a finding */
} Weight;

/* The parts that a summary of a stack names. */
typedef enum {
    HEADLINE_NONE,
    HEADLINE_GPUS,
    HEADLINE_DRIVER,
    HEADLINE_KERNEL,
    HEADLINE_TOOLKIT,
    HEADLINE_COMPONENT,
} Headline;

typedef struct {
    size_t offset, size; /* in Facts */
} Span;

typedef struct {
    PartKind kind;
    Weight weight;
    const char *what;     /* the same for its like elsewhere, and unique among the parts */
    const char *text;     /* its value, without sources or paths; NULL where nothing is known */
    const char *place;    /* its file; may be NULL */
    const char *variable; /* that chose a library; may be NULL */
    const char *owner;    /* the key of its component; may be NULL */
    const char *key;      /* among the items of its list */
    StrList details;      /* that the text lists, where no words were written for the part */
    VEC(Span) spans;
    bool measured; /* without a text it is unknown, rather than absent */
    bool effect;   /* something that was seen to happen, and so the cause of nothing */
    Headline headline;
} Part;

typedef VEC(Part) Parts;

Parts parts_of(Arena *arena, const Facts *facts);
/* Gives `facts` the part as `donor` has it, or lacks it. Writes through no pointer, so it is safe
 * on a shallow copy. */
void part_transplant(Arena *arena, const Part *part, const Facts *donor, Facts *facts);

/* The first step of parts_of(): those of kind PART_FIELDS. */
void parts_add_fields(Arena *arena, const Facts *facts, Parts *parts);
