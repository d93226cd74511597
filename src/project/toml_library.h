/* toml++, which is written in C++, behind one function of C. */
#pragma once

#ifdef __cplusplus
extern "C" {
#endif

/* The strings that these are given last only for the call. */
typedef struct TomlVisitor {
    /* Takes a value, and returns the `parent` for those inside it, or NULL to leave them out. The
     * first has no parent. `key` is NULL outside a table, and `text` for a table or an array; that
     * of a fraction or a date is empty. */
    void *(*value)(struct TomlVisitor *visitor, void *parent, const char *key, const char *text,
                   int line);
    void (*error)(struct TomlVisitor *visitor, const char *what, int line);
    void (*out_of_memory)(void); /* must not return */
} TomlVisitor;

/* It takes stack for each part of a dotted key, which the caller must have limited. */
void toml_library_visit(const char *text, TomlVisitor *visitor);

#ifdef __cplusplus
}
#endif
